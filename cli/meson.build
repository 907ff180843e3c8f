yokecl = executable(
  'yokecl',
  'child.c',
  'config.c',
  'devices.c',
  'main.c',
  'run.c',
  'summary.c',
  c_args: '-DYK_INSTALLED_VENDORS="@0@"'.format(installed_vendors),
  dependencies: [settings, report, member],
  install: true,
)
