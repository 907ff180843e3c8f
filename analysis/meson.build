# The frontend is a process of its own, so that LLVM never enters the application.
# Version 15 comes first because the tests run on it; then the newest.
llvm_choices = [get_option('llvm')]
if get_option('llvm') == 'auto'
  llvm_choices = ['15']
  foreach age : range(15)
    llvm_choices += '@0@'.format(30 - age)
  endforeach
  llvm_choices += 'llvm-config'
endif
llvm = {}
foreach choice : llvm_choices
  llvm_config = find_program(
    choice.contains('llvm') ? choice : ['llvm-config-' + choice, f'/usr/lib/llvm-@choice@/bin/llvm-config'],
    required: false,
  )
  if not llvm_config.found()
    continue
  endif
  offered = {}
  foreach item : ['bindir', 'includedir', 'libdir', 'version']
    offered += {item: run_command(llvm_config, '--' + item, check: true).stdout().strip()}
  endforeach
  complete = offered['version'].version_compare('>= 15')
  foreach part : [['bindir', 'clang'], ['includedir', 'clang-c/Index.h'], ['includedir', 'llvm-c/Core.h']]
    complete = complete and import('fs').is_file(offered[part[0]] / part[1])
  endforeach
  if complete
    llvm = offered
    break
  endif
endforeach
if llvm == {}
  error(
    '-Dllvm=@0@ finds no Clang and LLVM of version 15 or later with their headers.'.format(get_option('llvm')),
    'On Debian, install clang-N, libclang-N-dev and llvm-N-dev.',
  )
endif
summary('Clang and LLVM', llvm['version'])
clang = find_program(llvm['bindir'] / 'clang')
clang_resources = run_command(clang, '-print-resource-dir', check: true).stdout().strip()

frontend_arguments = [
  '-isystem' + llvm['includedir'],
  '-Wno-deprecated-declarations', # LLVM 22 deprecates the global context, which 15 has too
  '-DYK_CLANG="@0@"'.format(clang.full_path()),
  '-DYK_CLANG_HEADERS="@0@"'.format(clang_resources / 'include'),
]
if get_option('b_sanitize') != 'none'
  frontend_arguments += '-DYK_SANITIZED'
endif

cuda_translator = []
if get_option('cuda')
  subdir('frontend/cuda')
endif

clang_server = shared_module(
  'yokecl-clang-server',
  'frontend/clang_server.c',
  name_prefix: '',
  include_directories: root,
  override_options: ['b_sanitize=none'], # Clang has no sanitizer's runtime
  install: true,
  install_dir: get_option('libexecdir'),
)

frontend = executable(
  'yokecl-frontend',
  cuda_translator,
  'frontend/blocks.c',
  'frontend/calls.c',
  'frontend/clang.c',
  'frontend/edits.c',
  'frontend/exchanges.c',
  'frontend/flow.c',
  'frontend/graph.c',
  'frontend/guards.c',
  'frontend/images.c',
  'frontend/indices.c',
  'frontend/kernel.c',
  'frontend/lists.c',
  'frontend/lock_step.c',
  'frontend/main.c',
  'frontend/memory.c',
  'frontend/module.c',
  'frontend/options.c',
  'frontend/outline.c',
  'frontend/pointers.c',
  'frontend/preprocess.c',
  'frontend/recurrence.c',
  'frontend/rewrite.c',
  'frontend/scalars.c',
  'frontend/scrambled.c',
  'frontend/bundle.c',
  'frontend/support.c',
  'frontend/swaps.c',
  'frontend/tickets.c',
  'frontend/unroll.c',
  'frontend/update.c',
  'frontend/values.c',
  'frontend/windows.c',
  'wire.c',
  c_args: frontend_arguments,
  link_depends: clang_server,
  include_directories: root,
  dependencies: [
    libm,
    xxhash,
    cc.find_library('clang', dirs: llvm['libdir']),
    cc.find_library('LLVM-' + llvm['version'].split('.')[0], dirs: llvm['libdir']),
  ],
  install: true,
  install_dir: get_option('libexecdir'),
  # Debian's libraries are on the linker's own path too.
  install_rpath: llvm['libdir'].startswith('/usr/lib/llvm-') ? '' : llvm['libdir'],
)

installed_frontend = get_option('prefix') / get_option('libexecdir') / 'yokecl-frontend'
analysis = declare_dependency(
  link_with: static_library(
    'analysis',
    'analysis.c',
    'arithmetic.c',
    'cases.c',
    'declared.c',
    'directives.c',
    'evaluate.c',
    'footprint.c',
    'form.c',
    'lattice.c',
    'lists.c',
    'load.c',
    'period.c',
    'polytope.c',
    'process.c',
    'program.c',
    'scan.c',
    'table.c',
    'turns.c',
    'unit.c',
    'wire.c',
    c_args: '-DYK_INSTALLED_FRONTEND="@0@"'.format(installed_frontend),
    dependencies: [base, libdl],
  ),
  dependencies: [base, libdl],
)
