test_runs += {
  'name': 'plan',
  'program': executable('test-plan', 'plan.c', dependencies: test_support_dep),
}
if want['examples'].allowed()
  test_runs += {
    'name': 'plan-example',
    'program': executable('test-plan-example', 'example.c', dependencies: test_support_dep),
    'on': everywhere,
    'env': {'GRAPH': example_graph.full_path()},
    'depends': example_graph,
  }
endif
