if want['examples'].allowed()
  test_runs += {
    'name': 'examples',
    'program': executable('test-examples', 'bmp.c', 'formats.c', 'nodes.c', 'stl.c', 'stream.c',
                          'words.c', dependencies: test_support_dep),
    'on': everywhere,
    'env': {
      'NODES': example_nodes.full_path(),
      'WORDS': example_words.full_path(),
      'STL': example_stl.full_path(),
      'BMP': example_bmp.full_path(),
      'LAS': example_las.full_path(),
      'Q4': example_q4.full_path(),
      'STREAM': example_stream.full_path(),
      'ARRAYS': example_arrays.full_path(),
    },
    'depends': [example_nodes, example_stl, example_bmp, example_arrays, example_las, example_q4,
                example_stream, example_words],
  }
endif
