if want['examples'].allowed()
  test_runs += {
    'name': 'examples',
    'program': executable('test-examples', 'bmp.c', 'nodes.c', 'stl.c',
                          dependencies: test_support_dep),
    'on': everywhere,
    'env': {
      'NODES': example_nodes.full_path(),
      'STL': example_stl.full_path(),
      'BMP': example_bmp.full_path(),
      'ARRAYS': example_arrays.full_path(),
    },
    'depends': [example_nodes, example_stl, example_bmp, example_arrays],
  }
endif
