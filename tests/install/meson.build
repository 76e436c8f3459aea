# These make builds of their own, so an instrumented build would only repeat them.
if get_option('b_sanitize') != 'none' or get_option('b_coverage')
  subdir_done()
endif

installed_parts = []
foreach part, built : {'jemalloc': jemalloc.found(), 'layer': is_variable('layer'),
                       'cli': jansson.found(), 'libclang': get_variable('have_libclang', false)}
  installed_parts += built ? [part] : []
endforeach

test_runs += {
  'name': 'install',
  'program': files('install.sh'),
  'args': [meson.project_version(), installed_parts],
  'on': ['pocl'],
}
test_runs += {'name': 'subproject', 'program': files('subproject.sh'), 'on': ['pocl']}
