CREATE TABLE customers (id int PRIMARY KEY, name varchar(20), mail varchar(20), password varchar(20));
CREATE TABLE orders (id int PRIMARY KEY, state varchar(20));
CREATE TABLE secrets (id int PRIMARY KEY, body varchar(20));
INSERT INTO customers VALUES (1, 'Ada', 'HIDDEN-1', 'HIDDEN'), (90, 'HIDDEN', NULL, NULL);
INSERT INTO orders VALUES (1, 'placed'), (2, 'cart'), (3, 'CART');
INSERT INTO secrets VALUES (1, 'HIDDEN');
