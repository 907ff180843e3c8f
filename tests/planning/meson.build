simulator = static_library('simulator', 'simulator.c', dependencies: [dispatcher, cmocka])
foreach name : [
  'combine', 'cut', 'defragment', 'few_groups', 'holders', 'links', 'loops', 'machines',
  'neighbours', 'region', 'scheduler', 'store', 'tier', 'window', 'workload',
]
  test(
    name,
    executable(
      'test_' + name,
      ['test_' + name + '.c', name == 'cut' ? '../../icd/queue/local_size.c' : []],
      c_args: '-Wno-unused-parameter',
      link_with: simulator,
      dependencies: [dispatcher, cmocka],
    ),
    suite: 'planning',
    timeout: 300,
  )
endforeach
