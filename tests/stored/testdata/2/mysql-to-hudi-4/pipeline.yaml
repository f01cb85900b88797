http: { enabled: false }
input:
  cdc_mysql:
    dsn: ${SOURCE}
    include: ['shop\.(orders|prices)']
    checkpoint_cache: state
    until: ${UNTIL:caught_up}
pipeline:
  processors:
    - cdc_ddl_policy: { state_cache: state, add_column: ignore, drop_column: ignore }
output:
  cdc_hudi:
    path: ./lake
    table_version: 4
    buckets: 1
    commit_interval: 20ms
    properties:
      compaction.delta_commits: ${COMPACT_AFTER:100}
    tables:
      - { match: 'shop\.prices', partition_by: [region] }
cache_resources:
  - { label: state, cdc_file: { directory: ./state } }
