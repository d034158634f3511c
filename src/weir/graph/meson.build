parts += {
  'graph': {
    'sources': files(
      'job_graph.cpp',
      'operator_ids.cpp',
      'plan.cpp',
      'resolved_graph.cpp',
      'stream_graph.cpp',
      'execution_graph.cpp',
      'leader_election.cpp',
      'restart_strategy.cpp',
      'scheduler.cpp',
      'slot_manager.cpp',
      'slot_pool.cpp',
      'states.cpp',
    ),
    'uses': ['operators'],
    'libraries': [
    ],
  },
}
