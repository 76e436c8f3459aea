# The tests of a cross build, for scripts/test-arm.sh and scripts/test-windows.sh. They are those of
# the other folders, with tests/support/plain in the place of Criterion.
base = declare_dependency(
  compile_args: ['-DCROSS_BUILT', '-Wno-sign-compare', '-Wno-format'],
  include_directories: include_directories('..', '../support/plain'),
  dependencies: [clpool_private_dep, libm])
support = declare_dependency(
  link_with: static_library('support', '../support/plain/runner.c', '../support/opencl.c',
    '../support/process.c', '../pool/fixture.c', '../layout/tables.c', dependencies: base),
  link_args: ['-Lopencl', '-lOpenCLnewer', on_windows ? '-Wl,-Bstatic,-lpthread,-Bdynamic' : []],
  dependencies: base)

generate = executable('generate-records', '../access/generate.c', '../layout/tables.c',
  dependencies: base)
headers = []
foreach name : ['records', 'formats']
  headers += custom_target(output: name + '.h', capture: true, command: [generate, name])
endforeach

programs = {
  'os': ['os/threads'],
  'range': ['range/range', 'range/slab', 'range/tlsf'],
  'layout': ['layout/fields', 'layout/host', 'layout/offsets', 'layout/refusals'],
  'access-host': ['access/host', 'access/slots'],
  'pack': ['pack/pack', 'plan/plan'],
  'pool-simulated': ['pool/check', 'pool/costs', 'pool/holding', 'pool/map', 'pool/order',
                     'pool/shards', 'pool/simulated', 'pool/slabs', 'pool/threads', 'pool/vendors',
                     'pool/waiting'],
}

# Wine passes OpenCL 1.2 on to this machine's driver.
if on_windows
  programs += {
    'device': ['device/device', 'os/old_loader', 'pool/no_svm', 'pack/arrays'],
    'pool': ['pool/arena', 'pool/blocks', 'pool/debug', 'pool/limits', 'pool/mistakes',
             'pool/pinned', 'pool/realloc', 'pool/record'],
    'pool-order': ['pool/order', 'pool/queues', 'pool/stress'],
    'program': ['program/build', 'program/check', 'program/convert', 'access/examples',
                'access/groups', 'access/kernels', 'access/oracle'],
    'heap': ['heap/fixture', 'heap/host', 'heap/kernels', 'heap/mistakes', 'heap/stress'],
  }
endif

foreach name, stems : programs
  sources = []
  foreach stem : stems
    sources += '..' / stem + '.c'
  endforeach
  test(name, executable('test-' + name, sources, headers, dependencies: support,
    c_args: name == 'pool-order' ? '-DON_DRIVER' : []), timeout: 600)
endforeach

if on_windows
  test('dll', executable('test-dll', 'dll.c', dependencies: opencl, include_directories: public_include),
    args: libclpool.get_shared_lib().full_path(), depends: libclpool.get_shared_lib())
  test('visual-studio', find_program('visual_studio.sh'), args: meson.project_build_root(), timeout: 300)
endif
