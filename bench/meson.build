executable('datastream', 'datastream.cpp', dependencies: [part_deps['api'], allocator])
