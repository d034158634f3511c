parts += {
  'sql_planner': {
    'sources': files(
    ),
    'uses': ['sql_binder', 'sql_runtime'],
    'libraries': [
    ],
  },
}
