# pip runs this, through pyproject.toml. The library is linked into the extension module.
python = import('python').find_installation(modules: ['cffi'])

bindings = custom_target('bindings',
  input: 'lender.h',
  output: '_native.c',
  depfile: '_native.d',
  command: [python, files('declare.py'), '@INPUT@', '@OUTPUT@', '@DEPFILE@', cc.cmd_array(),
            '-I', meson.project_source_root() / 'include',
            '-idirafter', opencl.get_variable(pkgconfig: 'includedir', default_value: '.')])

python.extension_module('_native', bindings, 'lender.c',
  dependencies: [clpool_private_dep, python.dependency()],
  subdir: 'clpool',
  install: true)

python.install_sources('clpool/__init__.py', 'clpool/_heap.py', 'clpool/_library.py',
  'clpool/_native.pyi', 'clpool/_pool.py', 'clpool/_records.py', 'clpool/py.typed',
  subdir: 'clpool',
  pure: false)
