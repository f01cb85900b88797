CREATE PUBLICATION everything FOR ALL TABLES;
SELECT pg_create_logical_replication_slot('driftless_postgres_postgres', 'pgoutput');
CREATE SCHEMA shop;
CREATE TYPE shop.state AS ENUM ('new', 'paid');
CREATE TABLE shop.orders (id bigint PRIMARY KEY, note varchar(20), total numeric(10,2) NOT NULL DEFAULT 0, placed timestamp(3),
  state shop.state, city text);
CREATE TABLE shop.customers (id INT PRIMARY KEY, name VARCHAR(20), email VARCHAR(40));
CREATE TABLE shop.prices (sku VARCHAR(9), region INT, cents INT, PRIMARY KEY (sku, region));
CREATE TABLE shop.archive (id INT PRIMARY KEY, n INT);
INSERT INTO shop.orders VALUES (1, 'untouched', 9.99, '2020-01-02 03:04:05.678', 'new', 'Köln'), (2, 'first', 2, NULL, 'new', NULL),
  (3, 'first', 3, NULL, 'new', NULL), (4, 'first', 4, NULL, 'new', NULL), (5, 'first', 5, NULL, 'new', NULL), (6, 'first', 6, NULL, 'new', NULL);
INSERT INTO shop.customers VALUES (1, 'Ada', 'ada@example.com'), (2, 'Bo', 'bo@example.com');
INSERT INTO shop.prices VALUES ('truncated', 1, 100);
INSERT INTO shop.archive WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 30) SELECT n, n FROM numbers;
ALTER TABLE shop.orders ADD secret INT;
ALTER TABLE shop.customers DROP COLUMN email;
TRUNCATE shop.prices;
INSERT INTO shop.prices VALUES ('a', 1, 150), ('b', 2, 250);
UPDATE shop.orders SET state = 'paid', secret = 42 WHERE id = 2;
DELETE FROM shop.orders WHERE id = 3;
UPDATE shop.orders SET note = 'older' WHERE id = 4;
UPDATE shop.orders SET note = 'newer' WHERE id = 4;
