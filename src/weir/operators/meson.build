parts += {
  'operators': {
    'sources': files(
      'blocking_result.cpp',
      'chain.cpp',
      'chained_operator.cpp',
      'channel.cpp',
      'input_gate.cpp',
      'memory_guard.cpp',
      'metrics.cpp',
      'output_writer.cpp',
      'partitioning.cpp',
      'source.cpp',
      'source_operator.cpp',
      'spill_file.cpp',
      'task.cpp',
      'task_checkpoints.cpp',
      'watermark_assigner.cpp',
      'watermark_tracker.cpp',
    ),
    'uses': ['checkpoint'],
    'libraries': [
    ],
  },
}
