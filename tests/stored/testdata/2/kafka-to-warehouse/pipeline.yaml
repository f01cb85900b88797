http: { enabled: false }
input:
  cdc_kafka:
    seed_brokers: ["${BROKER}"]
    topics: ['shop\..*']
    consumer_group: ${GROUP:applier}
    until: caught_up
output:
  cdc_postgres: { dsn: "${TARGET}" }
