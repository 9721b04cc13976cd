CREATE TABLE notes (id int PRIMARY KEY, body text);
CREATE TABLE visits (id int PRIMARY KEY, page text);
INSERT INTO notes VALUES (1, 'copied');
INSERT INTO visits VALUES (1, '/'), (2, '/cart');
INSERT INTO hits VALUES ('/cart', 2);
