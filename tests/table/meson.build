suites += {
  'values': {
    'sources': files('column_test.cpp', 'row_codec_test.cpp', 'text_test.cpp'),
    'uses': ['table'],
  },
}
