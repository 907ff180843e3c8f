scheduler = declare_dependency(
  link_with: static_library(
    'scheduler',
    'arrange.c',
    'balance.c',
    'cut.c',
    'link.c',
    'profile.c',
    'samples.c',
    'scheduler.c',
    'steering.c',
    'store.c',
    'stream.c',
    'trials.c',
    dependencies: base,
  ),
  dependencies: base,
)
