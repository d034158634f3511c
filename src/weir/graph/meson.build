parts += {
  'graph': {
    'sources': files(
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
