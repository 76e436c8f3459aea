# Makes a C array of code for devices.
embed = [find_program('python3'), files('embed.py'), meson.project_source_root() / 'include',
         '@INPUT@', '@OUTPUT@', '@DEPFILE@']
access_header = custom_target('access-header', command: embed,
  input: '../../include/clpool/access.h', output: 'access_header.c', depfile: 'access_header.d')

opencl_sources += [files('build.c', 'check.c', 'convert.c', 'converter.c', 'converter_source.c',
                         'faults.c', 'log.c', 'probe.c', 'source.c'), access_header]
