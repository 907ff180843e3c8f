cmocka = dependency('cmocka', required: false, disabler: true)

subdir('planning')
subdir('analysis')
subdir('settings')
subdir('safety')
subdir('opencl')
subdir('install')
subdir('suites')
