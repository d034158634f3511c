suites += {
  'load': {
    'sources': files(
      'load_monitor_test.cpp',
    ),
    'uses': ['actors'],
  },
  'actors': {
    'sources': files(
      'cluster_test.cpp',
      'failover_test.cpp',
      'restore_test.cpp',
      'seeds_test.cpp',
      'simulation_test.cpp',
      'test_jobs.cpp',
    ),
    'uses': ['actors', 'connectors'],
  },
}
