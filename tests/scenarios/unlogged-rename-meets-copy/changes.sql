-- No row follows the rename, so the copy is the first to meet it.
--! stop
--! catch-up
SET sql_log_bin = 0;
ALTER TABLE orders RENAME COLUMN units TO amount;
SET sql_log_bin = 1;
--! command {args: [resnapshot, --table, $db.orders]}
--! start
--! halt [$db.orders, units, sql_log_bin=0, --refresh]
--! command {args: [schema, --table, $db.orders, --refresh]}
--! start
--! equal
INSERT INTO orders VALUES (3, 30);
