CREATE TABLE customers (id int PRIMARY KEY, name varchar(20) NOT NULL, status enum('new', 'paid'), since date);
CREATE TABLE orders (id int unsigned PRIMARY KEY, customer int, total decimal(8, 2),
  FOREIGN KEY (customer) REFERENCES customers (id) ON DELETE CASCADE);
CREATE TABLE hits (page varchar(20), n int);
INSERT INTO customers VALUES (1, 'Ada', 'paid', '2024-02-01'), (2, 'Björn', 'new', NULL);
INSERT INTO orders VALUES (1, 1, 9.50), (2, 2, 20);
INSERT INTO hits VALUES ('/', 1), ('/', 1);
