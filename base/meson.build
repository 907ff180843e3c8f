base = declare_dependency(
  link_with: static_library(
    'base',
    'band.c',
    'cache.c',
    'cut.c',
    'directive.c',
    'footprint.c',
    'key.c',
    'log.c',
    'recycle.c',
    'region.c',
    'region_algebra.c',
    include_directories: root,
    dependencies: [threads, xxhash],
  ),
  include_directories: root,
  dependencies: [threads, libm, xxhash],
)
