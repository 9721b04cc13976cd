CREATE TABLE counters (id int PRIMARY KEY, n int);
CREATE TABLE tags (name text PRIMARY KEY, n int);
CREATE TABLE hits (n int);
ALTER TABLE hits REPLICA IDENTITY FULL;
INSERT INTO counters SELECT g, 0 FROM generate_series(1, 12) g;
