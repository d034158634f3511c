suites += {
  'load': {
    'sources': files(
      'load_monitor_test.cpp',
    ),
    'uses': ['actors'],
  },
}
