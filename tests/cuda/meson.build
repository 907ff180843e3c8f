if get_option('cuda') and get_option('b_sanitize') != 'thread'
  test(
    'cuda',
    executable('test_cuda', 'test_cuda.c', '../examples/programs.c', dependencies: harness),
    depends: [icd, frontend, yokecl, cuda_libraries, cuda_jobs, bench_jobs],
    env: driver_test_environment,
    priority: 1,
    suite: 'cuda',
    timeout: 900,
    workdir: meson.project_source_root(),
  )
endif
