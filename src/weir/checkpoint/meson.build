parts += {
  'checkpoint': {
    'sources': files(
    ),
    'uses': ['core'],
    'libraries': [
    ],
  },
}
