test_runs += {
  'name': 'device',
  'program': executable('test-device', 'device.c', dependencies: test_support_dep),
  'on': everywhere,
}

if jansson.found()
  test_runs += {
    'name': 'devices-command',
    'program': executable('test-devices-command', 'command.c',
                          dependencies: [test_support_dep, jansson]),
    'on': everywhere,
    'env': {'CLPOOL': cli.full_path(), 'CLPOOL_VERSION': meson.project_version()},
    'depends': cli,
  }
endif
