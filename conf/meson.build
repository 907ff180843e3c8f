built_icd = configure_file(
  input: 'yokecl.icd.in',
  output: 'built.icd',
  configuration: {'library': icd.full_path()},
)
# Meson writes only to the folder that mirrors this one, and loaders read every .icd in a folder.
built_vendors = meson.project_build_root() / 'vendors'
run_command(
  'install', '-D', '-m', '644', meson.current_build_dir() / 'built.icd', built_vendors / 'yokecl.icd',
  check: true,
)

installed_icd = configure_file(
  input: 'yokecl.icd.in',
  output: 'yokecl.icd',
  configuration: {'library': get_option('prefix') / get_option('libdir') / 'libyokecl.so'},
  install_dir: get_option('sysconfdir') / 'OpenCL' / 'vendors',
)
# The system's folder lists other vendors too, so `yokecl run` gets one with nothing else in it.
installed_vendors = get_option('prefix') / get_option('libdir') / 'yokecl' / 'vendors'
install_data(installed_icd, install_dir: installed_vendors)

samples = files('cpu-and-gpu.yaml', 'fixed-ratios.yaml', 'two-pocl-devices.yaml')
install_data(samples, install_dir: manual_folder / 'examples')
