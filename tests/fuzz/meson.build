# Only tools/fuzz builds these. Each starts from the files in NAME_corpus, if there is one.
foreach name, used : {'checkpoint': 'checkpoint', 'file_format': 'table_connectors', 'sql': 'sql_binder'}
  executable(
    name + '_fuzzer',
    name + '_fuzzer.cpp',
    include_directories: test_headers,
    dependencies: part_deps[used],
    link_args: '-fsanitize=fuzzer',
    build_by_default: false,
  )
endforeach
