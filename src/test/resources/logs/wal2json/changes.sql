-- The logs beside this file are what wal2json 2.5 on PostgreSQL 15 wrote for these statements.
-- Wal2jsonLogTest lists the options of each.
CREATE TYPE mood AS ENUM ('calm', 'odd one');
CREATE TABLE kinds (
  id int PRIMARY KEY, big bigint, exact numeric(30, 10), approx float8, flag boolean, name varchar(20), raw bytea,
  day date, at timestamp, zoned timestamptz, span interval, doc jsonb, tags text[], state mood);
INSERT INTO kinds VALUES
  (1, -9223372036854775808, 12345678901234567890.0123456789, 1e-300, true, E'tab\t"é😀"\\', '\x00ff10', '2024-02-01',
   '2024-02-01 03:04:05.000006', '2024-02-01 03:04:05+02', '1 year -2 days 00:00:00.5', '{"a": [1.10, null]}',
   '{"a,b",NULL,""}', 'odd one'),
  (2, NULL, NULL, NULL, NULL, '', '', 'infinity', '0044-03-15 12:00:00 BC', NULL, NULL, 'null', '{}', NULL);
UPDATE kinds SET id = 3, flag = false WHERE id = 2;

CREATE TABLE large (id int PRIMARY KEY, n int, body text);
ALTER TABLE large ALTER body SET STORAGE EXTERNAL;
INSERT INTO large VALUES (1, 0, repeat('x', 2100)), (2, 0, 'short');
UPDATE large SET n = 1;
UPDATE large SET id = 5 WHERE id = 1;
DELETE FROM large WHERE id = 2;
ALTER TABLE large ADD note text;
INSERT INTO large VALUES (6, 0, NULL, 'added');

CREATE TABLE tally (a int, b text);
ALTER TABLE tally REPLICA IDENTITY FULL;
INSERT INTO tally VALUES (1, 'x'), (1, 'x'), (1, NULL), (2, 'y');
UPDATE tally SET b = 'z' WHERE a = 2;
DELETE FROM tally WHERE b IS NULL;
DELETE FROM tally WHERE ctid = (SELECT min(ctid) FROM tally WHERE a = 1);
SELECT pg_logical_emit_message(true, 'note', 'in a transaction'), pg_logical_emit_message(false, 'note', 'alone');
