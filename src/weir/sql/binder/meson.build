parts += {
  'sql_binder': {
    'sources': files(
    ),
    'uses': ['sql_parser', 'sql_functions'],
    'libraries': [
    ],
  },
}
