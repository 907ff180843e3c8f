datamove = declare_dependency(
  link_with: static_library(
    'datamove',
    'buffer.c',
    'coalesce.c',
    'holders.c',
    'launch.c',
    'layout.c',
    'merge.c',
    'moves.c',
    'node.c',
    'recovery.c',
    'tier.c',
    'transfers.c',
    'usage.c',
    dependencies: base,
  ),
  dependencies: base,
)
