parts += {
  'sql_aggregates': {
    'sources': files(
      'window_clock.cpp',
      'window_grid.cpp',
    ),
    'uses': ['sql_functions'],
    'libraries': [
    ],
  },
}
