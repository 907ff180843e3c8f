# Without the loader, YokeCL itself still builds: it never calls it.
opencl_loader = dependency('OpenCL', required: false, disabler: true)

example_host = declare_dependency(
  link_with: static_library(
    'host',
    'common/host.c',
    'common/support.c',
    c_args: [
      '-DCL_USE_DEPRECATED_OPENCL_1_2_APIS',
      '-DSOURCE_TREE="@0@"'.format(meson.project_source_root()),
    ],
    include_directories: root,
    dependencies: opencl_loader,
  ),
  include_directories: root,
  dependencies: [opencl_loader, libm],
)

example_programs = []
subdir('divergence')
subdir('primitives')
subdir('spmv')
