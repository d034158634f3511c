suites += {
  'job_graph': {
    'sources': files(
      'job_graph_test.cpp',
    ),
    'uses': ['graph'],
  },
  'scheduling': {
    'sources': files(
      'restart_strategy_test.cpp',
      'scheduler_test.cpp',
      'slot_test.cpp',
    ),
    'uses': ['graph'],
  },
}
