# The package that find_package(clpool) finds. CMake is not needed to make it.
package_dir = get_option('libdir') / 'cmake/clpool'
package_values = {
  'version': meson.project_version(),
  'package_dir': get_option('prefix') / package_dir,
  'include_dir': get_option('prefix') / get_option('includedir'),
  'library_dir': get_option('prefix') / get_option('libdir'),
  'program_dir': get_option('prefix') / get_option('bindir'),
  'shared_library': get_option('prefix') / get_option(on_windows ? 'bindir' : 'libdir') /
                    fs.name(libclpool.get_shared_lib().full_path()),
  'pointer_size': cc.sizeof('void *'),
}
foreach name : ['clpoolConfig.cmake', 'clpoolConfigVersion.cmake']
  configure_file(input: name + '.in', output: name, configuration: package_values,
    format: 'cmake@', install_dir: package_dir)
endforeach
install_data('clpoolGenerate.cmake', install_dir: package_dir)
