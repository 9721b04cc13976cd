CREATE EXTENSION citext;
CREATE SCHEMA shop_a;
CREATE SCHEMA shop_b;
CREATE TABLE customers (id int PRIMARY KEY, name text, mail text, card text, password text);
CREATE TABLE members (id int PRIMARY KEY, mail citext);
CREATE TABLE secrets (id int PRIMARY KEY, body text);
CREATE TABLE shop_a.orders (id int PRIMARY KEY, state text);
CREATE TABLE shop_b.orders (id int PRIMARY KEY, state text);
INSERT INTO customers VALUES (1, 'Ada', 'HIDDEN-1', 'HIDDEN-4242', 'HIDDEN'), (2, 'Björn', 'HIDDEN-2', NULL, 'HIDDEN'),
  (3, 'HIDDEN', 'HIDDEN@example.org', NULL, NULL);
INSERT INTO members VALUES (1, 'a@shop.example'), (2, 'b@staff.example'), (3, 'c@STAFF.example');
INSERT INTO secrets VALUES (1, 'HIDDEN');
INSERT INTO shop_a.orders VALUES (1, 'placed'), (2, 'cart');
INSERT INTO shop_b.orders VALUES (1, 'placed');
