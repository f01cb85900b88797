CREATE DATABASE shop CHARACTER SET utf8mb4;
CREATE TABLE shop.orders (id BIGINT UNSIGNED PRIMARY KEY, note VARCHAR(20), total DECIMAL(10,2) NOT NULL DEFAULT 0, placed DATETIME(3),
  state ENUM('new', 'paid'), city VARCHAR(20) CHARACTER SET latin1, KEY (placed));
CREATE TABLE shop.customers (id INT PRIMARY KEY, name VARCHAR(20), email VARCHAR(40));
CREATE TABLE shop.prices (sku VARCHAR(9), region INT, cents INT, PRIMARY KEY (sku, region));
CREATE TABLE shop.archive (id INT PRIMARY KEY, n INT);
INSERT INTO shop.orders VALUES (1, 'untouched', 9.99, '2020-01-02 03:04:05.678', 'new', 'Köln'), (2, 'first', 2, NULL, 'new', NULL),
  (3, 'first', 3, NULL, 'new', NULL), (4, 'first', 4, NULL, 'new', NULL), (5, 'first', 5, NULL, 'new', NULL), (6, 'first', 6, NULL, 'new', NULL);
INSERT INTO shop.customers VALUES (1, 'Ada', 'ada@example.com'), (2, 'Bo', 'bo@example.com');
INSERT INTO shop.prices VALUES ('truncated', 1, 100);
INSERT INTO shop.archive WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 30) SELECT n, n FROM numbers;
CREATE DATABASE crm CHARACTER SET utf8mb4;
CREATE TABLE crm.people (id INT PRIMARY KEY, region VARCHAR(2), pin INT, name VARCHAR(20));
CREATE TABLE crm.visits (page VARCHAR(20), seconds INT);
INSERT INTO crm.people VALUES (1, 'eu', 1111, 'Ada'), (2, 'eu', 2222, 'Bo'), (3, 'us', 3333, 'Cy'), (4, 'eu', 4444, 'Di');
INSERT INTO crm.visits VALUES ('home', 1), ('home', 1), ('help', 2);
ALTER TABLE shop.orders ADD secret INT;
ALTER TABLE shop.customers DROP COLUMN email;
TRUNCATE shop.prices;
INSERT INTO shop.prices VALUES ('a', 1, 150), ('b', 2, 250);
UPDATE shop.orders SET state = 'paid', secret = 42 WHERE id = 2;
DELETE FROM shop.orders WHERE id = 3;
ALTER TABLE crm.people RENAME COLUMN pin TO code;
UPDATE crm.people SET name = 'Ada L.' WHERE id = 1;
DELETE FROM crm.people WHERE id = 4;
INSERT INTO crm.visits VALUES ('home', 1);
UPDATE shop.orders SET note = 'older' WHERE id = 4;
UPDATE shop.orders SET note = 'newer' WHERE id = 4;
