foreach name : ['cut', 'holders', 'region', 'scheduler', 'tier']
  test(
    name,
    executable('test_' + name, 'test_' + name + '.c', dependencies: [datamove, scheduler, cmocka]),
    suite: 'planning',
    timeout: 300,
  )
endforeach
