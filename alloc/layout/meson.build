core_sources += files('convert.c', 'copy.c', 'element.c', 'flatten.c', 'generate.c',
                      'generate_field.c', 'generate_table.c', 'host.c', 'layout.c', 'names.c',
                      'nest.c', 'place.c', 'rows.c', 'text.c', 'types.c')
