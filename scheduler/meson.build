scheduler = declare_dependency(
  link_with: static_library(
    'scheduler',
    'axes.c',
    'candidate.c',
    'deal.c',
    'estimate.c',
    'machine.c',
    'model.c',
    'pipeline.c',
    'policy.c',
    'profile.c',
    'scheduler.c',
    'shares.c',
    'store.c',
    dependencies: base,
  ),
  dependencies: base,
)
