access_header = custom_target('access-header',
  input: '../../include/clpool/access.h',
  output: 'access_header.c',
  depfile: 'access_header.d',
  command: [find_program('python3'), files('embed.py'), '@INPUT@', '@OUTPUT@', '@DEPFILE@'])

opencl_sources += [files('build.c', 'check.c', 'faults.c', 'log.c',
                         'probe.c', 'source.c'), access_header]
