cuda_kernels = custom_target(
  input: 'kernels.cu',
  output: 'kernels.o',
  command: [
    yokecl, 'cc', '-c', '-O2', '-Xcompiler', '-fPIC,-fno-exceptions', '-I', meson.project_source_root(),
    '@INPUT@', '-o', '@OUTPUT@',
  ],
  depends: frontend,
  depend_files: 'kernels.h',
  env: {'YOKECL_CACHE_DIR': meson.current_build_dir() / 'cache'},
)
cuda_jobs = []
foreach name : ['nbody', 'polybench']
  cuda_jobs += executable(
    name,
    ['..' / name + '.c', '../job.c', '../../examples/common/support.c', 'host.c', cuda_kernels],
    include_directories: root,
    link_with: cuda_runtime,
    dependencies: [opencl_loader, libm],
  )
endforeach
