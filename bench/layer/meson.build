if is_variable('layer')
  bench_programs += executable('bench-layer', 'layer.c',
    c_args: strict_args + ['-DBENCH_LAYER="@0@"'.format(layer.full_path())],
    dependencies: [bench_harness_dep, libdl],
    link_depends: layer)
endif
