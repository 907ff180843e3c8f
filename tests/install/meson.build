# It makes a build of its own, so once is enough.
if get_option('b_sanitize') == 'none'
  test(
    'install',
    find_program('check.sh'),
    args: ['prefix', meson.project_build_root() / 'bench' / 'nbody', '--size', '512'],
    depends: bench_jobs,
    priority: 2,
    suite: 'install',
    timeout: 900,
  )
endif
