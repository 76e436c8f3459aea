project('program', 'c')

executable('program', 'program.c', dependencies: dependency('clpool'))
