project(
  'yokecl',
  'c',
  version: '0.1.0',
  meson_version: '>= 1.0',
  default_options: ['c_std=c11', 'warning_level=2', 'buildtype=debugoptimized'],
)

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE',
  '-DCL_TARGET_OPENCL_VERSION=300',
  '-DHASH_NONFATAL_OOM=1',
  '-DYK_VERSION="@0@"'.format(meson.project_version()),
  '-fvisibility=hidden',
  '-Wshadow',
  '-Wstrict-prototypes',
  '-Wmissing-prototypes',
  language: 'c',
)

if get_option('cuda')
  add_project_arguments('-DYK_CUDA', language: 'c')
endif

root = include_directories('.', 'include')
threads = dependency('threads')
libm = cc.find_library('m')
libdl = dependency('dl')
cjson = dependency('libcjson')
yaml = dependency('yaml-0.1')
# Header-only, so that no symbol of it can clash with the application's copy.
xxhash = dependency('libxxhash').partial_dependency(compile_args: true)
cc.has_header('uthash.h', required: true)
cc.has_header('CL/cl_icd.h', required: true)

manual_folder = get_option('datadir') / 'doc' / 'yokecl'
install_data('README.md', install_dir: manual_folder)
install_headers('include/yokecl/members.h', subdir: 'yokecl')
install_subdir('docs', install_dir: manual_folder)

subdir('base')
subdir('analysis')
subdir('settings')
subdir('report')
subdir('member')
subdir('executor')
subdir('scheduler')
subdir('datamove')
subdir('icd')
subdir('conf')
cuda_compiler = []
if get_option('cuda')
  subdir('cuda')
endif
subdir('cli')
if get_option('tests')
  subdir('examples')
  subdir('bench')
  subdir('tests')
endif
