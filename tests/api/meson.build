suites += {
  'api': {
    'sources': files(
      'joins_test.cpp',
      'sources_and_sinks_test.cpp',
      'state_test.cpp',
      'transformations_test.cpp',
      'windows_test.cpp',
    ),
    'uses': ['api'],
  },
}
suites += {'simulated_jobs': {'sources': files('simulated_jobs_test.cpp'), 'uses': ['examples']}}
