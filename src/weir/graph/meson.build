parts += {
  'graph': {
    'sources': files(
      'leader_election.cpp',
      'restart_strategy.cpp',
      'slot_manager.cpp',
      'slot_pool.cpp',
      'states.cpp',
    ),
    'uses': ['operators'],
    'libraries': [
    ],
  },
}
