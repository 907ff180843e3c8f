# These programs were not built with a sanitizer, so they cannot load a library that was.
if get_option('b_sanitize') == 'none'
  foreach name : ['jobs', 'pyopencl', 'clblast', 'piglit_programs', 'piglit_api']
    test(
      name,
      find_program('python3'),
      args: [files('run_suite.py'), meson.project_build_root(), name],
      depends: [icd, frontend],
      priority: 3,
      suite: 'suites',
      timeout: 1200,
    )
  endforeach
endif
