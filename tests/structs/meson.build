if jansson.found() and have_libclang
  structs_env = {
    'CLPOOL': cli.full_path(),
    'CLPOOL_INCLUDE': meson.project_source_root() / 'include',
    'CLPOOL_SOURCE': meson.project_source_root(),
    'HOST_CC': cc.cmd_array()[-1],
  }
  test_runs += {
    'name': 'structs',
    'program': executable('test-structs', 'builds.c', 'check.c', 'command.c', 'compare.c',
                          'describe.c', 'files.c', 'generate.c', 'hazards.c', 'usage.c',
                          'verdicts.c', dependencies: [test_support_dep, jansson]),
    'env': structs_env,
    'depends': cli,
  }
  test_runs += {
    'name': 'structs-on-device',
    'program': executable('test-structs-on-device', 'command.c', 'on_device.c',
                          dependencies: [test_support_dep, jansson]),
    'on': everywhere,
    'env': structs_env,
    'depends': cli,
  }
endif
