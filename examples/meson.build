foreach example : ['common', 'nodes', 'stl', 'bmp', 'arrays', 'custom']
  if fs.exists(example / 'meson.build')
    subdir(example)
  endif
endforeach
