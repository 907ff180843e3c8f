subdir('include')
install_data('../examples/cuda/saxpy.cu', install_dir: manual_folder / 'examples')
cuda_image = files('../analysis/cuda_image.c')

runtime_dependencies = [
  base,
  dependency('OpenCL', not_found_message: 'The CUDA runtime needs it; -Dcuda=false does without'),
]
cuda_runtime = shared_library(
  'yokecl-cuda',
  'runtime/copies.c',
  'runtime/device.c',
  'runtime/format.c',
  'runtime/launch.c',
  'runtime/memory.c',
  'runtime/modules.c',
  'runtime/output.c',
  'runtime/runtime.c',
  'runtime/streams.c',
  '../analysis/wire.c',
  cuda_image,
  c_args: '-DCL_USE_DEPRECATED_OPENCL_1_2_APIS',
  dependencies: runtime_dependencies,
  # Its handler at exit must outlive a plug-in that brought it in.
  link_args: '-Wl,-z,nodelete',
  soversion: 1,
  install: true,
)

# A folder like a toolkit's, for makefiles that run bin/nvcc or link with -lcudart themselves. Its
# library is only linked against: its soname is the runtime's path, so programs need no run path.
toolkit = get_option('libdir') / 'yokecl' / 'cuda'
runtime_folders = {
  'cudart': get_option('prefix') / get_option('libdir'),
  'cudart-built': meson.current_build_dir(),
}
cuda_libraries = [cuda_runtime]
foreach name, folder : runtime_folders
  cuda_libraries += shared_library(
    name,
    objects: cuda_runtime.extract_all_objects(recursive: false),
    dependencies: runtime_dependencies,
    link_args: ['-Xlinker', '-soname=' + folder / 'libyokecl-cuda.so.1'],
    install: name == 'cudart',
    install_dir: toolkit / 'lib64',
  )
endforeach
foreach link : [
  ['bin', 'nvcc', '../../cli/yokecl', get_option('prefix') / get_option('bindir') / 'yokecl'],
  ['lib64', 'libcudart.so', '../libcudart-built.so', ''],
  ['lib64', 'libcuda.so', 'libcudart.so', 'libcudart.so'],
]
  run_command('mkdir', '-p', meson.current_build_dir() / link[0], check: true)
  run_command('ln', '-sf', link[2], meson.current_build_dir() / link[0] / link[1], check: true)
  if link[3] != ''
    install_symlink(link[1], pointing_to: link[3], install_dir: toolkit / link[0])
  endif
endforeach
install_symlink('include', pointing_to: get_option('prefix') / cuda_headers_folder, install_dir: toolkit)

# By their paths from the command, so that an installation can be moved.
from_command = {}
foreach name, folder : {'headers': cuda_headers_folder, 'libraries': get_option('libdir')}
  from_command += {
    name: run_command(
      'realpath', '--canonicalize-missing', '--no-symlinks',
      '--relative-to', get_option('prefix') / get_option('bindir'), get_option('prefix') / folder,
      check: true,
    ).stdout().strip(),
  }
endforeach
gcc_headers = run_command(cc.cmd_array(), '-print-file-name=include', check: true).stdout().strip()

cuda_compiler = declare_dependency(
  link_with: static_library(
    'cuda_compiler',
    'compiler/chevrons.c',
    'compiler/compiler.c',
    'compiler/device_code.c',
    'compiler/options.c',
    'compiler/support.c',
    cuda_image,
    c_args: [
      '-DYK_CLANG="@0@"'.format(clang.full_path()),
      '-DYK_GCC_HEADERS="@0@"'.format(gcc_headers),
      '-DYK_CUDA_HEADERS="@0@"'.format(from_command['headers']),
      '-DYK_CUDA_LIBRARIES="@0@"'.format(from_command['libraries']),
    ],
    dependencies: analysis,
  ),
)
