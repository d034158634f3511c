parts += {
  'examples': {
    'sources': files(
    ),
    'uses': ['api'],
  },
}
