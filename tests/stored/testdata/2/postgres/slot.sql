SELECT pg_replication_slot_advance('driftless_postgres_postgres', '0/11011B10');
