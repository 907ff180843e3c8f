# These programs were not built with a sanitizer, so they cannot load a library that was.
if get_option('b_sanitize') == 'none'
  shares = ['jobs', 'opencv', 'clfft']
  foreach name : shares + ['pyopencl', 'clblast', 'piglit_programs', 'piglit_api']
    script = files(name in shares ? 'split_shares.py' : 'run_suite.py')
    test(
      name,
      find_program('python3'),
      args: [script, meson.project_build_root(), name],
      env: {'PYTHONDONTWRITEBYTECODE': '1'},
      depends: [icd, frontend],
      priority: 3,
      suite: 'suites',
      timeout: 1200,
    )
  endforeach
endif
