simulator = static_library('simulator', 'simulator.c', dependencies: [datamove, scheduler, cmocka])
foreach name : ['combine', 'cut', 'holders', 'machines', 'region', 'scheduler', 'tier']
  test(
    name,
    executable(
      'test_' + name,
      'test_' + name + '.c',
      c_args: '-Wno-unused-parameter',
      link_with: simulator,
      dependencies: [datamove, member, scheduler, cmocka],
    ),
    suite: 'planning',
    timeout: 300,
  )
endforeach
