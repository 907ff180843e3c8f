divergence = declare_dependency(
  link_with: static_library('divergence', 'divergence.c', dependencies: example_host),
  dependencies: example_host,
)
example_programs += executable('divergence', 'main.c', dependencies: divergence)
