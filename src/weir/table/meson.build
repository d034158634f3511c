parts += {
  'table': {
    'sources': files(
    ),
    'uses': ['graph'],
    'libraries': [
    ],
  },
}
