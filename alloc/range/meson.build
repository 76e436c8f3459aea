core_sources += files('range.c', 'slab.c', 'tlsf.c', 'tlsf_check.c')
