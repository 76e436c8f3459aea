foreach example : ['common', 'nodes', 'stl', 'bmp', 'arrays', 'custom', 'las', 'q4', 'words',
                   'graph', 'stream']
  subdir(example)
endforeach
