project(
  'weir',
  'cpp',
  version: '0.1.0',
  meson_version: '>= 1.0',
  default_options: [
    'cpp_std=c++20',
    'debug=false',
    'optimization=2',
    'warning_level=2',
    # One translation unit for each folder, so that the standard headers are parsed once for each.
    'unity=on',
    'unity_size=1000',
  ],
)

cxx = meson.get_compiler('cpp')
add_project_arguments('-Wno-missing-field-initializers', language: 'cpp')

# Each folder adds one part: its sources, the earlier parts that it uses, and its outside libraries.
parts = {}
subdir('src/weir')
library_parts = parts.keys()
subdir('examples')
subdir('cli')

headers = include_directories('src')
part_deps = {}
foreach name, part : parts
  needs = part.get('libraries', [])
  foreach used : part.get('uses', [])
    needs += part_deps[used]
  endforeach
  archive = []
  if part['sources'].length() > 0
    archive = static_library(
      'weir_' + name,
      part['sources'],
      include_directories: headers,
      dependencies: needs,
    )
  endif
  part_deps += {
    name: declare_dependency(link_with: archive, include_directories: headers, dependencies: needs),
  }
endforeach

everything = []
foreach name : library_parts
  everything += part_deps[name]
endforeach
weir_dep = declare_dependency(dependencies: everything)
meson.override_dependency('weir', weir_dep)

# The library leaves the choice of allocator to its user; the sanitizers bring their own.
allocator = []
if get_option('b_sanitize') == 'none'
  allocator = declare_dependency(
    link_args: ['-Wl,--push-state,--no-as-needed', '-lmimalloc', '-Wl,--pop-state'],
  )
endif

weir = executable(
  'weir',
  cli_main,
  cpp_args: '-DWEIR_VERSION="' + meson.project_version() + '"',
  dependencies: [part_deps['cli'], allocator],
  install: true,
)

if not meson.is_subproject()
  subdir('tests')
  subdir('bench')
endif
