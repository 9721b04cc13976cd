INSERT INTO orders VALUES (2, 500), (12, 600), (3, 30);
