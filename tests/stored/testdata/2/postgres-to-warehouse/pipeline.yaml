http: { enabled: false }
input:
  cdc_postgres:
    dsn: ${SOURCE}
    include: ['shop\..*']
    checkpoint_cache: state
    until: ${UNTIL:caught_up}
    publication: everything
    catalog_interval: 100ms
    checkpoint_interval: ${SAVE_EVERY:50ms}
    snapshot: { chunk_rows: 4, parallelism: 1, rate_limit: chunks }
pipeline:
  processors:
    - cdc_ddl_policy: { state_cache: state, add_column: ignore, drop_column: ignore }
output:
  cdc_postgres: { dsn: "${TARGET}" }
rate_limit_resources:
  - label: chunks
    local:
      count: ${CHUNKS:1000}
      interval: 1h
cache_resources:
  - { label: state, cdc_sql: { dsn: "${TARGET}" } }
