member = declare_dependency(
  link_with: static_library(
    'member',
    'abilities.c',
    'build.c',
    'deferral.c',
    'discovery.c',
    'exit.c',
    'member.c',
    'probe.c',
    'quirks.c',
    'resource.c',
    'staging.c',
    'step.c',
    'thread.c',
    dependencies: [base, libdl],
  ),
  dependencies: [base, libdl],
)
