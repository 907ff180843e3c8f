harness = declare_dependency(
  link_with: static_library(
    'harness',
    'client.c',
    'harness.c',
    'mixed_job.c',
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
  'driver_faults.c',
  c_args: client_arguments,
  include_directories: root,
  dependencies: [libdl, threads],
)
wrapped = [
  'malloc', 'calloc', 'realloc', 'reallocarray', 'aligned_alloc', 'posix_memalign', 'strdup',
  'strndup', 'asprintf', 'pthread_create',
]
needed += shared_module(
  'yokecl_short_of_memory',
  'allocation_faults.c',
  objects: icd.extract_all_objects(recursive: false),
  dependencies: icd_dependencies,
  link_args: '-Wl,-z,nodelete,--wrap=' + ',--wrap='.join(wrapped),
)
foreach file : ['access.cl', 'appends.cl', 'common.cl', 'images.cl', 'indices.cl', 'room.cl', 'tiers.cl', 'work_items.cl']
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
  'applications', 'faults', 'splitting', 'tiers', 'speedups', 'sequences', 'memory', 'events', 'shares', 'programs',
  'errors', 'images', 'members', 'threads', 'command', 'verify', 'remote',
  'random_splits', 'overlap', 'paced_gpu', 'bursts', 'directives', 'footprints_in_use', 'building',
  'cpu_driver', 'vendors', 'indices', 'speculation', 'random_patterns', 'room', 'deferral',
  'copies',
]
if get_option('b_sanitize') == 'thread'
  # The other tests use Rusticl, whose locks ThreadSanitizer cannot see.
  names = ['threads']
endif
is_plain = get_option('b_sanitize') == 'none'
random_runs = {
  'YOKECL_TEST_KERNELS': is_plain ? '200' : '100',
  'YOKECL_TEST_SEQUENCES': is_plain ? '100' : '40',
}
foreach name : names
  generates = name.startswith('random_')
  test(
    name,
    executable(
      'test_' + name,
      ['test_' + name + '.c', name == 'random_splits' ? 'race_free.c' : []],
      dependencies: [harness, generates ? analysis_fixture : []],
    ),
    depends: needed,
    env: driver_test_environment + (generates or name == 'sequences' ? random_runs : {}),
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
    '../../icd/queue/compare.c',
    c_args: client_arguments,
    dependencies: [base, cmocka],
  ),
  suite: 'opencl',
)
