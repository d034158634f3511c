parts += {
  'sql_runtime': {
    'sources': files(
    ),
    'uses': ['sql_functions', 'sql_aggregates'],
    'libraries': [
    ],
  },
}
