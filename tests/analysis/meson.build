analysis_fixture = declare_dependency(
  link_with: static_library(
    'analysis_fixture',
    'driver.c',
    'fixture.c',
    'generator.c',
    c_args: '-DTEST_SOURCES="@0@"'.format(meson.current_source_dir()),
    dependencies: [analysis, cmocka, opencl_loader],
  ),
  dependencies: [analysis, datamove, cmocka, opencl_loader],
)

wrapped_allocators = []
foreach name : ['malloc', 'calloc', 'realloc', 'reallocarray', 'strdup', 'strndup']
  wrapped_allocators += '-Wl,--wrap=' + name
endforeach

programs = {
  'random_kernels': [],
  'rewriting': [],
  'bundling': [],
  'frontend': [frontend],
  'footprints': [],
  'changes': [],
  'patterns': [],
  'pixels': [],
  'declarations': [],
  'allocation': [],
  'cache': [],
  'explain': [yokecl],
}
foreach name, arguments : programs
  test(
    name,
    executable(
      'test_' + name,
      'test_@0@.c'.format(name),
      dependencies: analysis_fixture,
      link_args: name == 'allocation' ? wrapped_allocators : [],
    ),
    args: arguments,
    depends: frontend,
    env: {
      'LSAN_OPTIONS': 'print_suppressions=0:suppressions="@0@"'.format(
        meson.project_source_root() / 'tests/opencl/driver_leaks.txt',
      ),
    },
    suite: 'analysis',
    timeout: 600,
  )
endforeach
