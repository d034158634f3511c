parts += {
  'checkpoint': {
    'sources': files(
      'barrier_aligner.cpp',
      'entry_table.cpp',
      'hash_index.cpp',
      'keyed_snapshot.cpp',
      'keyed_state.cpp',
      'operator_state.cpp',
      'redistribution.cpp',
      'state_files.cpp',
      'checkpoint.cpp',
      'checkpoint_coordinator.cpp',
      'checkpoint_finder.cpp',
      'checkpoint_store.cpp',
      'restored_state.cpp',
      'source_coordinator.cpp',
    ),
    'uses': ['core'],
    'libraries': [
    ],
  },
}
