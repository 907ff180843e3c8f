# Without these, YokeCL itself still builds: it calls neither the loader nor CLBlast.
opencl_loader = dependency('OpenCL', required: false, disabler: true)
clblast = dependency('clblast', required: false, disabler: true)

job = declare_dependency(
  link_with: static_library(
    'job',
    'job.c',
    c_args: '-DCL_USE_DEPRECATED_OPENCL_1_2_APIS',
    include_directories: root,
    dependencies: opencl_loader,
  ),
  include_directories: root,
  dependencies: [opencl_loader, libm],
)

executable('sgemm', 'sgemm.c', dependencies: [job, clblast])
bench_jobs = []
foreach name : ['stencil', 'nbody']
  bench_jobs += executable(name, name + '.c', dependencies: job)
  bench_jobs += import('fs').copyfile(name + '.cl')
endforeach
