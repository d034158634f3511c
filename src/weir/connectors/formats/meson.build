parts += {
  'formats': {
    'sources': files(
    ),
    'uses': ['table', 'connectors'],
    'libraries': [
    ],
  },
}
