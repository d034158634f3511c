parts += {
  'examples': {
    'sources': files(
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
