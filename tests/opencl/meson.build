client_arguments = ['-DCL_USE_DEPRECATED_OPENCL_1_2_APIS', '-Wno-unused-parameter']
harness = declare_dependency(
  link_with: static_library(
    'harness',
    'client.c',
    'harness.c',
    'report_checks.c',
    c_args: client_arguments,
    include_directories: root,
    dependencies: [cmocka, cjson, libdl, opencl_loader],
  ),
  compile_args: client_arguments,
  include_directories: root,
  dependencies: [cmocka, cjson, libdl, opencl_loader, threads],
)

needed = [icd, frontend, yokecl, bench_jobs]
needed += shared_module(
  'altered_driver',
  'altered_driver.c',
  c_args: client_arguments,
  dependencies: libdl,
)
foreach file : ['access.cl', 'common.cl', 'images.cl', 'tiers.cl', 'work_items.cl']
  needed += import('fs').copyfile(file)
endforeach

driver_test_environment = {
  # GCC 12's leak checker misjudges the thread-local storage of loaded drivers, and crashes.
  'ASAN_OPTIONS': 'intercept_tls_get_addr=0',
  'LSAN_OPTIONS': 'print_suppressions=0:suppressions="@0@"'.format(
    meson.current_source_dir() / 'driver_leaks.txt',
  ),
}

# The slowest first, so that the others fill the cores beside them.
names = [
  'applications', 'splitting', 'tiers', 'sequences', 'memory', 'events', 'shares', 'programs', 'errors',
  'images', 'members', 'threads', 'command', 'verify',
]
if get_option('b_sanitize') == 'thread'
  # The other tests use Rusticl, whose locks ThreadSanitizer cannot see.
  names = ['threads']
endif
foreach name : names
  test(
    name,
    executable('test_' + name, 'test_' + name + '.c', dependencies: harness),
    depends: needed,
    env: driver_test_environment,
    priority: name == names[0] ? 2 : 1,
    suite: 'opencl',
    timeout: 900,
    workdir: meson.project_source_root(),
  )
endforeach

test(
  'compare',
  executable(
    'test_compare',
    'test_compare.c',
    '../../icd/core/compare.c',
    c_args: client_arguments,
    dependencies: [base, cmocka],
  ),
  suite: 'opencl',
)
