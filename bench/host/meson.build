host_args = []
host_deps = [bench_harness_dep, bench_peers_dep]
if jemalloc.found()
  host_args += '-DBENCH_HAVE_JEMALLOC'
  host_deps += clpool_jemalloc_dep
endif

# Without the PLT, a call to clpool is one indirect call, as a call to a peer is.
bench_programs += executable('bench-host', 'main.c', 'heaps.c', 'live.c', 'memory.c', 'threads.c',
  c_args: [strict_args, host_args, cc.get_supported_arguments('-fno-plt')],
  dependencies: host_deps)
