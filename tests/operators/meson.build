suites += {
  'operators': {
    'sources': files(
      'channel_test.cpp',
      'task_test.cpp',
    ),
    'uses': ['operators'],
  },
}
