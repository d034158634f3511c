parts += {
  'sql_planner': {
    'sources': files(
      'aggregate_stages.cpp',
      'column_pruning.cpp',
      'conditions.cpp',
      'describe.cpp',
      'filter_pushdown.cpp',
      'improving_order.cpp',
      'join_stages.cpp',
      'lineage.cpp',
      'lowering.cpp',
      'order_stages.cpp',
      'physical_plan.cpp',
      'plan_tools.cpp',
      'projections.cpp',
      'sharing.cpp',
      'stage_builder.cpp',
      'strategies.cpp',
      'table_stages.cpp',
      'traits.cpp',
      'update_kinds.cpp',
      'window_fusion.cpp',
    ),
    'uses': ['sql_binder', 'sql_runtime'],
    'libraries': [
    ],
  },
}
