ALTER TABLE prices RENAME COLUMN code TO sku;
--! equal
INSERT INTO prices VALUES (3, 30);
UPDATE prices SET sku = 4 WHERE sku = 1;
--! equal
--! kill
DELETE FROM prices WHERE sku = 2;
--! start
--! equal
--! stop
--! command {args: [check], exit: 0, output: [$db.prices, keeps the key]}
-- Only the log tells a rename from a drop, and check does not read it.
ALTER TABLE prices RENAME COLUMN sku TO item;
--! command {args: [check], exit: 1, output: [$db.prices, was renamed, new name]}
--! start
