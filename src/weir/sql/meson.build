parts += {
  'sql': {
    'sources': files(
    ),
    'uses': ['sql_planner', 'table_connectors', 'api'],
    'libraries': [
    ],
  },
}
