# https://github.com/datazip-inc/olake/issues/811
# The source, the writer's session, the pipeline and the target are each in another zone. Only a target like PostgreSQL gets a zone for one database.
server: {flags: ["--default-time-zone=-05:00"]}
env: {TZ: Europe/Berlin}
expect:
  - query: SELECT note, seen::text, wall::text FROM $db.visits ORDER BY id
    rows:
      - a | 2025-03-05 02:15:00+00 | 2025-03-30 02:30:00
      - b | 2025-03-05 02:15:00+00 | 2025-03-30 02:30:00
      - c | 2025-03-05 02:15:00+00 | 2025-10-26 02:30:00
