yokecl = executable(
  'yokecl',
  'child.c',
  'config.c',
  'devices.c',
  'exercise.c',
  'explain.c',
  'explain_kernel.c',
  'explain_trial.c',
  'main.c',
  'profile.c',
  'run.c',
  'summary.c',
  'verdicts.c',
  c_args: '-DYK_INSTALLED_VENDORS="@0@"'.format(installed_vendors),
  dependencies: [analysis, datamove, settings, report, member, cuda_compiler],
  install: true,
)

configure_file(
  input: 'yokecl.1.in',
  output: 'yokecl.1',
  configuration: {'version': meson.project_version(), 'manual': get_option('prefix') / manual_folder},
  install_dir: get_option('mandir') / 'man1',
)
install_data(
  'completion.sh',
  install_dir: get_option('datadir') / 'bash-completion' / 'completions',
  rename: 'yokecl',
)
install_data(
  'completion.zsh',
  install_dir: get_option('datadir') / 'zsh' / 'site-functions',
  rename: '_yokecl',
)
