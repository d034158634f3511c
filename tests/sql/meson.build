suites += {
  'aggregates': {
    'sources': files(
      'aggregates/functions_test.cpp',
      'aggregates/group_aggregate_test.cpp',
      'aggregates/over_test.cpp',
      'aggregates/window_test.cpp',
    ),
    'uses': ['sql_aggregates'],
  },
}
suites += {'evaluator': {'sources': files('functions/evaluator_test.cpp'), 'uses': ['sql_functions']}}
