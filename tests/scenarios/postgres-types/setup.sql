ALTER DATABASE $db SET TimeZone = 'Asia/Kathmandu';
ALTER DATABASE $db SET DateStyle = 'SQL, DMY';
ALTER DATABASE $db SET IntervalStyle = 'sql_standard';
ALTER DATABASE $db SET bytea_output = 'escape';
ALTER DATABASE $db SET extra_float_digits = -5;
CREATE TYPE mood AS ENUM ('sad', 'so so');
CREATE TYPE pair AS (a int, b text);
CREATE DOMAIN price AS numeric(6,2) CHECK (VALUE > 0);

CREATE TABLE numbers (id int PRIMARY KEY, s smallint, b bigint, n numeric, r real, d float8, m money, o oid, p price, yes bool);
INSERT INTO numbers VALUES (1, -32768, 9223372036854775807, 1e-40, 0.1, 0.1234567890123456789, -1234567.89, 4294967295, 1.5, true),
  (2, 0, 0, 'NaN', 'NaN', '-Infinity', 0, 0, NULL, false), (3, NULL, NULL, 1e200, 'Infinity', 1e-300, NULL, NULL, NULL, NULL);
-- These targets halt at a float that is not finite. MySQL's decimals are finite too, with 35 digits before the point and 30 after it.
--! only target mysql doris starrocks
UPDATE numbers SET r = 3.4028235e38, d = CASE id WHEN 2 THEN -1.7976931348623157e308 ELSE d END WHERE id > 1;
--! only target mysql
UPDATE numbers SET n = CASE id WHEN 1 THEN 1e-30 WHEN 2 THEN 0 ELSE 1e35 - 1e-30 END;

CREATE TABLE times (id int PRIMARY KEY, d date, t time(3), z timetz, w timestamp(0), i timestamptz, span interval, months interval year to month);
INSERT INTO times VALUES (1, '2024-02-29', '24:00', '12:00:00.5+05:45', '2024-01-31 12:00', '1883-01-01 12:00:00.12+00', '-1 month 2 days -00:00:00.000001', '1-2'),
  (2, 'infinity', '00:00:00.1', NULL, '-infinity', 'infinity', '100000 hours', NULL),
  (3, '0005-02-29 BC', NULL, NULL, '0044-03-15 12:00 BC', '0005-02-29 12:00:00.5+00 BC', '0', NULL),
  (4, '12345-01-01', NULL, NULL, '294276-12-31 23:59:59', '10000-01-01 00:00+00', NULL, NULL);
-- Hudi's dates are finite, and its time stamps end in the year 294247.
--! only target hudi
DELETE FROM times WHERE id IN (2, 4);
-- These targets hold the years 1 to 9999.
--! only target mysql clickhouse doris starrocks
UPDATE times SET d = '0001-01-01', w = '0001-01-01 00:00', i = '0001-01-01 00:00:00.000001+00' WHERE id = 3;
--! only target mysql clickhouse doris starrocks
UPDATE times SET d = '9999-12-31', w = '9999-12-31 23:59:59', i = '9999-12-31 23:59:59.999999+00' WHERE id IN (2, 4);

CREATE TABLE others (
  id int PRIMARY KEY, padded char(5), bits bit(3), more varbit, doc json, grid int[], span int4range, tree jsonb, data bytea, u uuid, host inet, net cidr,
  mac macaddr, spot point, area box, ring circle, words tsvector, lsn pg_lsn, label name, flag "char", feeling mood, feelings mood[], both_ pair,
  names varchar(9)[], moments timestamptz[], during tstzrange, masks bit(2)[]
);
INSERT INTO others VALUES (1, 'a', '101', '1', '{"a":  1, "a": "\u0000"}', '[0:1][1:1]={{1},{NULL}}', '[1,5)', 'null', decode(repeat('00ff5c', 700), 'hex'),
  '123e4567-e89b-12d3-a456-426614174000', '::1', '10.0.0.0/8', '08:00:2b:01:02:03', '(0.5,2)', '((0,0),(1,1))', '<(0,0),1>', 'a:1 b', '16/B374D848', 'n', 'x',
  'so so', '{sad,"so so"}', '(1,"x y")', '{"a,b",NULL,"NULL"}', '{2024-01-31 12:00+02,infinity}', '[2024-01-31 12:00+02,)', '{01,10}');
INSERT INTO others (id, data, grid, span) VALUES (2, '', '{}', 'empty');
-- DWS gets jsonb, from which a NUL is removed with a warning.
--! only target dws
UPDATE others SET doc = '{"a":  1, "a": "b"}' WHERE id = 1;
-- Enough rows for COPY.
INSERT INTO times SELECT id + 10 * (n + 1), d, t, z, w, i, span, months FROM times, $numbers(200);
