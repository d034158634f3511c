# Each folder adds one suite, which becomes the program tests/test_NAME.
suites = {}
subdir('core')
subdir('checkpoint')
subdir('operators')
subdir('graph')
subdir('actors')
subdir('table')
subdir('connectors')
subdir('api')
subdir('sql')

# Tests spend their time in the library, so their own code is not worth optimising.
test_options = ['optimization=0']
test_headers = include_directories('..')
doctest = static_library('doctest', 'support/doctest_main.cpp', override_options: test_options)

foreach name, suite : suites
  needs = suite.get('libraries', [])
  foreach used : suite['uses']
    needs += part_deps[used]
  endforeach
  program = executable(
    'test_' + name,
    suite['sources'],
    include_directories: test_headers,
    link_with: doctest,
    dependencies: needs,
    override_options: test_options,
    build_by_default: false,
  )
  test(name, program, timeout: 1800, workdir: meson.project_source_root())
endforeach
