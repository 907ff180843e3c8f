safety_programs = {
  'fuzz': [
    files('../../icd/program/program_binary.c'),
    '-Wl,--wrap=yk_cache_load,--wrap=posix_spawn',
  ],
  'busy_cache': [[], '-Wl,--wrap=write'],
}
foreach name, parts : safety_programs
  test(
    name,
    executable(
      'test_' + name,
      'test_@0@.c'.format(name),
      parts[0],
      c_args: '-Wno-unused-parameter', # cmocka's state
      link_args: parts[1],
      dependencies: [analysis_fixture, settings],
    ),
    depends: frontend,
    suite: 'safety',
    timeout: 600,
  )
endforeach
