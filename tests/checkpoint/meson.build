suites += {
  'state': {
    'sources': files(
      'barrier_aligner_test.cpp',
      'keyed_state_test.cpp',
    ),
    'uses': ['operators'],
  },
}
