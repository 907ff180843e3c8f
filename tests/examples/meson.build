if get_option('b_sanitize') != 'thread'
  foreach name : ['kernels', 'spmv'] + (get_option('b_sanitize') == 'none' ? ['bench'] : [])
    test(
      name,
      executable('test_' + name, 'test_' + name + '.c', 'programs.c', dependencies: harness),
      depends: [icd, frontend, yokecl, bench_jobs, example_programs],
      env: driver_test_environment,
      priority: 1,
      suite: 'examples',
      timeout: 900,
      workdir: meson.project_source_root(),
    )
  endforeach
endif
