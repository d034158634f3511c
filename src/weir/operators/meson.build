parts += {
  'operators': {
    'sources': files(
    ),
    'uses': ['checkpoint'],
    'libraries': [
    ],
  },
}
