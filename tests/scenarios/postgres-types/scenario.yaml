# Every row is read by the copy, and again from the log, under hostile settings.
sources: [postgres-18, postgres-10]
skip:
  hudi: "Hudi's dates cannot hold infinity, so that halts"
env: {TZ: Europe/Berlin}
expect:
  - query: >
      SELECT format_type(atttypid, atttypmod) FROM pg_attribute
      WHERE attrelid = '$db.others'::regclass AND attname IN ('padded', 'bits', 'grid', 'span', 'doc') ORDER BY attnum
    rows: [character(5), bit(3), json, "integer[]", int4range]
with_target:
  dws:
    expect:
      - query: SELECT format_type(atttypid, atttypmod) FROM pg_attribute WHERE attrelid = '$db.others'::regclass AND attname IN ('doc', 'span') ORDER BY attnum
        rows: [jsonb, text]
