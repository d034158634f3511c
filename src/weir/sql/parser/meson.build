parts += {
  'sql_parser': {
    'sources': files(
    ),
    'uses': ['table'],
    'libraries': [
    ],
  },
}
