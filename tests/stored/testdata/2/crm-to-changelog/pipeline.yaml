http: { enabled: false }
input:
  cdc_mysql:
    dsn: ${SOURCE}
    include: ['crm\.people']
    checkpoint_cache: state
    until: caught_up
    filters:
      - { match: 'crm\.people', where: region = 'eu', drop_columns: [pin] }
output:
  cdc_hudi:
    path: ./lake
    buckets: 1
    commit_interval: 20ms
    properties: { changelog.enabled: "true" }
cache_resources:
  - { label: state, cdc_file: { directory: ./state } }
