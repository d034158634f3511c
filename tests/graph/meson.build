suites += {
  'job_graph': {
    'sources': files(
      'job_graph_test.cpp',
    ),
    'uses': ['graph'],
  },
}
