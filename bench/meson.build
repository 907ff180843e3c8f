clblast = dependency('clblast', required: false, disabler: true)

job = declare_dependency(
  link_with: static_library('job', 'job.c', dependencies: example_host),
  dependencies: example_host,
)

bench_jobs = []
if clblast.found()
  bench_jobs += executable('sgemm', 'sgemm.c', dependencies: [job, clblast])
endif
foreach name : [
  'blackscholes', 'chains', 'growth', 'lattice', 'launches', 'mandelbrot', 'nbody', 'polybench',
  'stencil', 'tiny', 'trips',
]
  bench_jobs += executable(name, name + '.c', dependencies: job)
endforeach
bench_jobs += executable(
  'examples',
  'examples.c',
  dependencies: [job, divergence, primitives, spmv],
)
bench_jobs += executable('gradients', 'gradients.c', dependencies: [job, spmv])
bench_jobs += shared_module('one_device', 'one_device.c')
bench_jobs += shared_module(
  'throttle',
  'throttle.c',
  include_directories: root,
  dependencies: libdl,
)
if get_option('cuda')
  subdir('cuda')
endif
