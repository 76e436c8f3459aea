if is_variable('layer')
  cli_sources += files('run.c', 'locate.c', 'supervise.c') + layer_tally_sources
  cli_args += [
    '-DCLI_RUN=cli_run',
    '-DCLI_BINDIR="@0@"'.format(get_option('bindir')),
    '-DCLI_LIBDIR="@0@"'.format(get_option('libdir')),
    '-DCLI_INSTALLED_LIBDIR="@0@"'.format(get_option('prefix') / get_option('libdir')),
  ]
endif
