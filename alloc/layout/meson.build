core_sources += files('flatten.c', 'generate.c', 'host.c', 'layout.c', 'names.c', 'pack.c',
                      'pack_arrays.c', 'pack_exact.c', 'pack_fill.c', 'place.c', 'text.c', 'types.c')
