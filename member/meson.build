member = declare_dependency(
  link_with: static_library(
    'member',
    'build.c',
    'combine.c',
    'deferral.c',
    'discovery.c',
    'host_step.c',
    'member.c',
    'probe.c',
    'rescue.c',
    'resource.c',
    'step.c',
    'thread.c',
    'worker.c',
    dependencies: [base, libdl],
  ),
  dependencies: [base, libdl],
)
