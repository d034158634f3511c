executable('datastream', 'datastream.cpp', dependencies: [part_deps['api'], allocator])
executable(
  'engine',
  files('measures/flow.cpp', 'measures/main.cpp', 'measures/state.cpp'),
  dependencies: [part_deps['api'], allocator],
)
executable('sql_function', 'sql_function.cpp', dependencies: [part_deps['sql'], allocator])
