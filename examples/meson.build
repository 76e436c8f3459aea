foreach example : ['common', 'nodes', 'stl', 'bmp', 'arrays', 'custom']
  subdir(example)
endforeach
