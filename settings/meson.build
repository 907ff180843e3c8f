settings = declare_dependency(
  link_with: static_library(
    'settings',
    'access.c',
    'document.c',
    'options.c',
    'print.c',
    'read.c',
    'reconcile.c',
    'roster.c',
    'settings.c',
    dependencies: [base, yaml],
  ),
  dependencies: [base, yaml],
)
