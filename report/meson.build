report = declare_dependency(
  link_with: static_library(
    'report',
    'json.c',
    'reasons.c',
    'report.c',
    'trace.c',
    dependencies: [base, cjson],
  ),
  dependencies: [base, cjson],
)
