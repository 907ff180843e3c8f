scheduler = declare_dependency(
  link_with: static_library(
    'scheduler',
    'balance.c',
    'cut.c',
    'profile.c',
    'scheduler.c',
    dependencies: base,
  ),
  dependencies: base,
)
