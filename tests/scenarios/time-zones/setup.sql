CREATE TABLE visits (id INT PRIMARY KEY, note VARCHAR(10), seen TIMESTAMP NULL, wall DATETIME);
-- Berlin's clocks skip this wall time.
INSERT INTO visits VALUES (1, 'a', '2025-03-04 21:15:00', '2025-03-30 02:30:00'), (2, 'a', '2025-03-04 21:15:00', '2025-03-30 02:30:00');
--! except target mysql clickhouse doris starrocks
--! on target
--! except target mysql clickhouse doris starrocks
DO $$ BEGIN EXECUTE 'ALTER DATABASE ' || current_database() || ' SET TimeZone = ''Asia/Kathmandu'''; END $$;
