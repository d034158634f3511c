parts += {
  'sql_aggregates': {
    'sources': files(
    ),
    'uses': ['sql_functions'],
    'libraries': [
    ],
  },
}
