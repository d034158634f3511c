parts += {
  'cli': {
    'sources': files(
    ),
    'uses': ['examples', 'sql'],
    'libraries': [
    ],
  },
}
cli_main = files('main.cpp')
