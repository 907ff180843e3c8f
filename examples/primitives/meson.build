primitives = declare_dependency(
  link_with: static_library('primitives', 'primitives.c', 'trials.c', dependencies: example_host),
  dependencies: example_host,
)
example_programs += executable('primitives', 'main.c', dependencies: primitives)
