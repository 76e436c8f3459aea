if get_option('b_sanitize').contains('thread')
  criterion = declare_dependency(
    link_whole: static_library('plain', 'support/plain/runner.c', include_directories: 'support/plain'),
    compile_args: '-Wno-sign-compare',
    include_directories: 'support/plain')
endif

test_support_dep = declare_dependency(
  link_with: static_library('support', 'support/opencl.c', 'support/process.c',
    dependencies: [criterion, clpool_private_dep]),
  include_directories: include_directories('.'),
  dependencies: [criterion, clpool_private_dep, libm])

# Each folder adds entries to this list:
#   name, program   what to run
#   on              the implementations to run it on, as on.sh names them; default: it needs none
#   args, env, depends, timeout   optional, as for meson's test()
test_runs = []
everywhere = ['pocl', 'rusticl', 'oclgrind']

foreach part : ['os', 'device', 'range', 'layout', 'pack', 'access', 'program', 'pool', 'heap',
                'plan', 'examples', 'structs', 'custom', 'overhead', 'layer', 'bench', 'faults', 'fuzz',
                'install', 'manual', 'release']
  subdir(part)
endforeach

on = find_program('on.sh')
foreach run : test_runs
  foreach implementation : run.get('on', ['host'])
    test(run['name'], on,
      args: [implementation, run['program'], run.get('args', [])],
      env: run.get('env', {}),
      depends: run.get('depends', []),
      suite: implementation,
      timeout: run.get('timeout', 600))
  endforeach
endforeach
