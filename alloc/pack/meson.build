core_sources += files('pack.c', 'pack_arrays.c', 'pack_exact.c', 'pack_fill.c')
