parts += {
  'sql_functions': {
    'sources': files(
    ),
    'uses': ['table'],
    'libraries': [
    ],
  },
}
