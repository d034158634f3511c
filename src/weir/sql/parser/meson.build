parts += {
  'sql_parser': {
    'sources': files(
      'ast.cpp',
      'keywords.cpp',
      'lexer.cpp',
      'mistake.cpp',
      'parse_calls.cpp',
      'parse_expressions.cpp',
      'parse_queries.cpp',
      'parse_statements.cpp',
      'parse_tables.cpp',
      'parse_types.cpp',
      'script.cpp',
      'token_cursor.cpp',
    ),
    'uses': ['table'],
    'libraries': [
      dependency('libutf8proc'),
    ],
  },
}
