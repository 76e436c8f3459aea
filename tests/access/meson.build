# The headers that `clpool generate` would print, for the tests that include one from disk.
generate_records = executable('generate-records', 'generate.c', layout_tables,
  include_directories: include_directories('..'), dependencies: clpool_private_dep)
records_header = []
foreach name : ['records', 'formats']
  records_header += custom_target(name + '-header',
    output: name + '.h', capture: true, command: [generate_records, name])
endforeach

access_env = {
  'CLPOOL_INCLUDE': meson.project_source_root() / 'include',
  'ACCESS_DATA': meson.current_source_dir() / 'data',
  'ACCESS_RECORDS': meson.current_build_dir(),
}
access_support = files('kernels.c', 'oracle.c')

access_run = {
  'name': 'access',
  'program': executable('test-access', 'types.c', 'records.c', 'examples.c', 'slots.c',
    'fields.c', 'groups.c', access_support, layout_tables, dependencies: [test_support_dep, libdl]),
  'env': access_env,
  'depends': records_header,
}
test_runs += access_run + {'on': ['pocl', 'oclgrind']}

# Pieces, which are Oclgrind's default, never touch a neighbour's bytes. Nor does a group write.
test_runs += access_run + {
  'name': 'access-races',
  'on': ['oclgrind'],
  'args': ['--filter', '@(groups/*|records/*_no_race)'],
  'env': access_env + {'OCLGRIND_DATA_RACES': '1'},
}

# rusticl is slow to compile large kernels, so it runs those with its own split alone.
test_runs += access_run + {'on': ['rusticl'], 'args': ['--filter', '*/!(*_as_words|*_as_pieces)']}

ubsan = ['-fsanitize=undefined', '-fno-sanitize-recover=all']
if not cc.links('int main(void) { return 0; }', args: ubsan, name: 'UBSan')
  warning('the host accessors are tested without UBSan, which this compiler cannot link')
  ubsan = []
endif
test_runs += {
  'name': 'access-host',
  'program': executable('test-access-host', 'host.c', 'compilers.c', 'slots.c', 'host_fields.c',
    access_support, layout_tables, records_header,
    c_args: ubsan, link_args: ubsan, dependencies: [test_support_dep, libdl]),
  'env': access_env,
}

test_runs += {
  'name': 'oclgrind-fails-a-plain-cast',
  'program': executable('test-oclgrind', 'oclgrind.c', dependencies: test_support_dep),
  'env': {'TESTS_ON': meson.current_source_dir() / '..' / 'on.sh',
          'READ_AT_4': meson.current_build_dir() / 'read-at-4'},
  'depends': executable('read-at-4', 'read_at_4.c', dependencies: clpool_dep),
}
