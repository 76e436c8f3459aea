core_sources += files('flatten.c', 'generate.c', 'host.c', 'layout.c', 'names.c', 'place.c',
                      'text.c', 'types.c')
