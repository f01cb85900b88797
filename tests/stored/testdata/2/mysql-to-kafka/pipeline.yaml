http: { enabled: false }
input:
  cdc_mysql:
    dsn: ${SOURCE}
    include: ['shop\.(orders|prices)']
    checkpoint_cache: state
    until: ${UNTIL:caught_up}
    before_images: true
pipeline:
  processors:
    - cdc_ddl_policy: { state_cache: state, add_column: ignore, drop_column: ignore }
output:
  cdc_kafka:
    seed_brokers: ["${BROKER}"]
    topics: { partitions: 2 }
cache_resources:
  - { label: state, cdc_file: { directory: ./state } }
