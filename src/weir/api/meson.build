parts += {
  'api': {
    'sources': files(
    ),
    'uses': ['actors', 'connectors'],
    'libraries': [
    ],
  },
}
