base = declare_dependency(
  link_with: static_library(
    'base',
    'log.c',
    include_directories: root,
    dependencies: [threads, xxhash],
  ),
  include_directories: root,
  dependencies: [threads, libm, xxhash],
)
