parts += {
  'connectors': {
    'sources': files(
    ),
    'uses': ['graph'],
    'libraries': [
    ],
  },
}
