cmocka = dependency('cmocka', required: false, disabler: true)
client_arguments = ['-DCL_USE_DEPRECATED_OPENCL_1_2_APIS', '-Wno-unused-parameter']

subdir('planning')
subdir('analysis')
subdir('settings')
subdir('safety')
subdir('paced_gpu')
subdir('opencl')
subdir('examples')
subdir('cuda')
subdir('install')
subdir('suites')
