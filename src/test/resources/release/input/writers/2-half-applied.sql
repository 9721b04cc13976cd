UPDATE counters SET n = 1;
INSERT INTO tags SELECT 'tag ' || g, g FROM generate_series(1, 12) g;
INSERT INTO hits VALUES (1), (1), (2);
