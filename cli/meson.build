yokecl = executable(
  'yokecl',
  'child.c',
  'config.c',
  'devices.c',
  'explain.c',
  'explain_kernel.c',
  'main.c',
  'run.c',
  'summary.c',
  c_args: '-DYK_INSTALLED_VENDORS="@0@"'.format(installed_vendors),
  dependencies: [analysis, settings, report, member],
  install: true,
)
