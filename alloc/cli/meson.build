# Each command adds to these.
cli_sources = files('cli.c', 'devices.c', 'main.c')
cli_deps = [clpool_private_dep, jansson]
cli_args = []
foreach command : ['layout', 'overhead', 'run']
  if fs.exists(command / 'meson.build')
    subdir(command)
  endif
endforeach

cli = executable('clpool', cli_sources,
  c_args: strict_args + cli_args,
  dependencies: cli_deps,
  install: true)
