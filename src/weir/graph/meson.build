parts += {
  'graph': {
    'sources': files(
      'states.cpp',
    ),
    'uses': ['operators'],
    'libraries': [
    ],
  },
}
