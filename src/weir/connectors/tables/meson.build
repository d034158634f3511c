parts += {
  'table_connectors': {
    'sources': files(
    ),
    'uses': ['formats'],
    'libraries': [
    ],
  },
}
