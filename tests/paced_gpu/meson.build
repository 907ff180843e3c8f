paced_gpu = shared_module(
  'paced_gpu',
  'context.c',
  'device.c',
  'engine.c',
  'event.c',
  'kernel.c',
  'memory.c',
  'object.c',
  'platform.c',
  'program.c',
  'tally.c',
  'transfer.c',
  'vendor.c',
  c_args: [client_arguments, '-Wno-missing-field-initializers'],
  include_directories: root,
  dependencies: [libdl, threads],
  # Its threads never end.
  link_args: '-Wl,-z,nodelete',
)
# The benchmark runs on it.
bench_jobs += paced_gpu

configure_file(
  input: 'paced_gpu.icd.in',
  output: 'paced_gpu.icd',
  configuration: {'library': paced_gpu.full_path()},
)
