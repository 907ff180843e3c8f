settings_fixture = static_library(
  'settings_fixture',
  'fixture.c',
  dependencies: [settings, cmocka],
)

foreach name : ['reading', 'roster', 'report']
  test(
    name,
    executable(
      'test_' + name,
      'test_' + name + '.c',
      c_args: '-Wno-unused-parameter', # cmocka's state
      link_with: settings_fixture,
      dependencies: [settings, report, cmocka],
    ),
    suite: 'settings',
    workdir: meson.project_source_root(),
  )
endforeach
