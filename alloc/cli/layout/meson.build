# libclang has no pkg-config file. Try the one that llvm-config names, then Debian's and Ubuntu's
# folders from the newest down, then the compiler's own paths.
libclang = []
if want['libclang'].allowed()
  llvm_prefixes = []
  llvm_config = find_program('llvm-config', required: false)
  if llvm_config.found()
    llvm_prefixes += run_command(llvm_config, '--prefix', check: false).stdout().strip()
  endif
  foreach age : range(28)
    llvm_prefixes += '/usr/lib/llvm-@0@'.format(40 - age)
  endforeach

  foreach prefix : llvm_prefixes + ['/usr/local', '/usr']
    if fs.is_file(prefix / 'include/clang-c/Index.h')
      library = cc.find_library('clang', dirs: prefix / 'lib', required: false)
      headers = prefix == '/usr' ? [] : ['-isystem', prefix / 'include']
      if library.found() and cc.has_function('clang_getCursorPrettyPrinted',
          prefix: '#include <clang-c/Index.h>', args: headers, dependencies: library)
        libclang = [declare_dependency(compile_args: headers, dependencies: library)]
        layout_args = '-DCLI_LLVM_PREFIX="@0@"'.format(prefix)
        break
      endif
    endif
  endforeach
endif

have_libclang = libclang.length() > 0
if want['libclang'].enabled() and not have_libclang
  error('libclang was not found; on Debian and Ubuntu, install libclang-dev')
endif

if have_libclang
  cli_args += '-DCLI_LAYOUT=run_layout_program'
  cli_helpers += executable('clpool-layout',
    'compare.c', 'draw.c', 'fix.c', 'generate.c', 'json.c', 'judge.c', 'layout.c', 'main.c', 'map.c',
    'memory.c', 'pair.c', 'table.c', 'view.c', 'wish.c',
    'source/accept.c', 'source/errors.c', 'source/leaf.c', 'source/names.c', 'source/options.c',
    'source/parse.c', 'source/read.c', 'source/source.c', 'source/stand_ins.c', 'source/uses.c',
    '../check/check.c', '../check/flow.c', '../check/syntax.c', '../check/variables.c', '../cli.c',
    c_args: [strict_args, layout_args,
      # Where a host header that includes clpool's own finds them, after or before they are installed.
      '-DCLI_INSTALLED_HEADERS="@0@"'.format(get_option('prefix') / get_option('includedir')),
      '-DCLI_SOURCE_HEADERS="@0@"'.format(meson.project_source_root() / 'include')],
    dependencies: [clpool_private_dep, jansson, libclang],
    install: true)
endif
