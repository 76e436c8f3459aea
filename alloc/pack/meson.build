core_sources += files('arrays.c', 'exact.c', 'fill.c', 'pack.c')
