http: { enabled: false }
input:
  cdc_mysql:
    dsn: ${SOURCE}
    include: ['shop\..*']
    checkpoint_cache: state
    until: ${UNTIL:caught_up}
    checkpoint_interval: ${SAVE_EVERY:50ms}
    snapshot: { chunk_rows: 4, parallelism: 1, rate_limit: chunks }
pipeline:
  processors:
    - cdc_ddl_policy: { state_cache: state, add_column: ignore, drop_column: ignore }
    - switch:
        - check: '@operation == "update" && this.note == "${WITHHOLD:nothing}"'
          processors:
            - log: { message: An update was withheld. }
            - mapping: root = deleted()
output:
  cdc_postgres: { dsn: "${TARGET}" }
rate_limit_resources:
  - label: chunks
    local:
      count: ${CHUNKS:1000}
      interval: 1h
cache_resources:
  - { label: state, cdc_file: { directory: ./state } }
