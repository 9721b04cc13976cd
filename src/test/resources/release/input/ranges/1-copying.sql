-- One row fills a page, so the table spans two ranges of pages, though few rows are left.
CREATE TABLE pages (id int PRIMARY KEY, body text) WITH (fillfactor = 10, autovacuum_enabled = false);
INSERT INTO pages SELECT g, CASE WHEN g % 1000 = 0 THEN 'kept' ELSE repeat('x', 800) END FROM generate_series(1, 9000) g;
DELETE FROM pages WHERE body <> 'kept';
