parts += {
  'core': {
    'sources': files(
    ),
    'uses': [],
    'libraries': [
    ],
  },
}
