datamove = declare_dependency(
  link_with: static_library('datamove', 'coalesce.c', 'habits.c', 'holders.c', 'tier.c', dependencies: base),
  dependencies: base,
)
