opencl_sources += [files('build.c', 'check.c', 'convert.c', 'converter.c', 'converter_source.c',
                         'faults.c', 'log.c', 'probe.c', 'source.c'), access_header]
