spmv = declare_dependency(
  link_with: static_library(
    'spmv',
    'diagonals.c',
    'matrix_market.c',
    'product.c',
    'sparse.c',
    dependencies: example_host,
  ),
  dependencies: example_host,
)
example_programs += executable('spmv', 'main.c', dependencies: spmv)
