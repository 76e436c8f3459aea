# Each command adds to these.
cli_sources = files('cli.c', 'devices.c', 'main.c')
cli_deps = [clpool_private_dep, jansson]
cli_args = []
cli_helpers = []
foreach command : ['layout', 'overhead', 'run']
  subdir(command)
endforeach

cli = executable('clpool', cli_sources,
  c_args: strict_args + cli_args,
  dependencies: cli_deps,
  link_depends: cli_helpers,
  install: true)
install_man('../../docs/clpool.1')
