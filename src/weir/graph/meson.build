parts += {
  'graph': {
    'sources': files(
    ),
    'uses': ['operators'],
    'libraries': [
    ],
  },
}
