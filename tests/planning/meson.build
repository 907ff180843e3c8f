foreach name : ['region']
  test(name, executable('test_' + name, 'test_@0@.c'.format(name), dependencies: [base, cmocka]))
endforeach
