suites += {
  'state': {
    'sources': files(
      'barrier_aligner_test.cpp',
      'keyed_state_test.cpp',
    ),
    'uses': ['operators'],
  },
}
suites += {'coordinator': {'sources': files('coordinator_test.cpp'), 'uses': ['checkpoint']}}
