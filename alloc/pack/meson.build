core_sources += files('arrays.c', 'exact.c', 'fill.c', 'pack.c', 'plan.c', 'search.c', 'sweep.c')
