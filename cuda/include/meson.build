# The build folder gets the same set of headers as an installation.
cuda_headers_folder = get_option('includedir') / 'yokecl' / 'cuda'
foreach name : [
  'cooperative_groups.h', 'cuComplex.h', 'cuda.h', 'cuda_fp16.h',
  'cuda_runtime.h', 'cuda_runtime_api.h', 'driver_types.h',
  'host_defines.h', 'math_constants.h', 'vector_types.h', 'yokecl_atomics.cuh',
  'yokecl_attributes.def', 'yokecl_errors.def', 'yokecl_intrinsics.cuh', 'yokecl_maths.cuh',
  'yokecl_unsupported.h', 'yokecl_warps.cuh',
]
  configure_file(input: name, output: name, copy: true, install_dir: cuda_headers_folder)
endforeach

foreach name : [
  'builtin_types', 'cuda_device_runtime_api', 'cuda_profiler_api', 'device_atomic_functions',
  'device_functions', 'device_launch_parameters', 'driver_functions', 'math_functions',
  'vector_functions',
]
  configure_file(input: 'alias.h.in', output: name + '.h', copy: true, install_dir: cuda_headers_folder)
endforeach

# These also keep out the headers of a toolkit that a makefile names.
libraries = 'NVIDIA\'s libraries'
absent = {
  libraries + ' (cuBLAS)': ['cublas', 'cublas_v2', 'cublasLt'],
  libraries + ' (cuDNN)': ['cudnn'],
  libraries + ' (cuFFT)': ['cufft'],
  libraries + ' (cuRAND)': ['curand', 'curand_kernel'],
  libraries + ' (cuSOLVER)': ['cusolverDn', 'cusolverSp'],
  libraries + ' (cuSPARSE)': ['cusparse', 'cusparse_v2'],
  libraries + ' (NCCL)': ['nccl'],
  libraries + ' (NPP)': ['npp'],
  libraries + ' (NVML)': ['nvml'],
  libraries + ' (NVRTC)': ['nvrtc'],
  libraries + ' (NVTX)': ['nvToolsExt'],
  'the bfloat16 type': ['cuda_bf16'],
  'sharing with graphics': ['cuda_gl_interop'],
  'tensor cores': ['mma'],
  'textures': ['texture_types', 'texture_fetch_functions', 'cuda_texture_types'],
}
foreach what, names : absent
  foreach name : names
    configure_file(
      input: 'absent.h.in',
      output: name + '.h',
      configuration: {'what': what},
      install_dir: cuda_headers_folder,
    )
  endforeach
endforeach
