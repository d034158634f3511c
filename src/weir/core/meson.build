parts += {
  'core': {
    'sources': files(
      'batch.cpp',
      'bytes.cpp',
      'configuration.cpp',
      'errors.cpp',
      'file_system.cpp',
      'ids.cpp',
      'key_groups.cpp',
      'known_options.cpp',
      'local_file_system.cpp',
      'log.cpp',
      'machine.cpp',
      'memory_file_system.cpp',
      'spelling.cpp',
      'thread_pool.cpp',
      'time.cpp',
      'units.cpp',
    ),
    'uses': [],
    'libraries': [
      dependency('fmt'),
      dependency('libutf8proc'),
      dependency('spdlog'),
      dependency('threads'),
    ],
  },
}
