parts += {
  'api': {
    'sources': files(
      'environment.cpp',
      'line.cpp',
      'stream.cpp',
    ),
    'uses': ['actors', 'connectors', 'typed_operators'],
  },
}
