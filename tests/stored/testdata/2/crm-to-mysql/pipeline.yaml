http: { enabled: false }
input:
  cdc_mysql:
    dsn: ${SOURCE}
    include: ['crm\..*']
    checkpoint_cache: state
    until: caught_up
    filters:
      - { match: 'crm\.people', where: region = 'eu', drop_columns: [pin] }
output:
  cdc_mysql: { dsn: "${TARGET}", history: ['crm\.people'] }
cache_resources:
  - { label: state, cdc_file: { directory: ./state } }
