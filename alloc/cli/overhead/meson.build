libcsv = cc.find_library('csv', has_headers: 'csv.h', required: want['cli'])

if libcsv.found()
  # The trace reader by itself (trace.h), for tests and fuzzing. It also needs base/error.c.
  trace_reader_sources = files('events.c', 'header.c', 'reader.c', 'text.c', 'trace.c')
  trace_reader_deps = [libcsv]

  cli_sources += trace_reader_sources + files('advice.c', 'command.c', 'library.c', 'map.c',
    'models.c', 'page.c', 'plan.c', 'print.c', 'progress.c', 'replay.c', 'schedule.c',
    'workload.c')
  cli_deps += trace_reader_deps + [libm]
  cli_args += ['-DCLI_OVERHEAD=cli_overhead', '-DCLI_PLAN=cli_plan']
else
  message('libcsv was not found, so there will be no `clpool overhead` or `clpool plan`')
endif
