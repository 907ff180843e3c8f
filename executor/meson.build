executor = declare_dependency(
  link_with: static_library(
    'executor',
    'combine.c',
    'executor.c',
    'host_step.c',
    'lane.c',
    'opencl.c',
    'pool.c',
    'virtual.c',
    dependencies: member,
  ),
  dependencies: member,
)
