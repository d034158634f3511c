parts += {
  'actors': {
    'sources': files(
    ),
    'uses': ['graph'],
    'libraries': [
    ],
  },
}
