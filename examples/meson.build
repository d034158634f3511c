parts += {
  'examples': {
    'sources': files(
      'backpressure.cpp',
      'resume.cpp',
      'example.cpp',
      'fraud_detection.cpp',
      'late_data.cpp',
      'recovery.cpp',
      'socket_word_count.cpp',
      'sql/embedded_sql.cpp',
      'word_count.cpp',
    ),
    'uses': ['api', 'sql'],
  },
}
