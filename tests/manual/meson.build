if get_variable('have_libclang', false) and jemalloc.found() and get_option('b_sanitize') == 'none'
  test_runs += {'name': 'manual', 'program': files('examples.sh'), 'args': [cli], 'depends': cli_helpers}
endif
