CREATE TABLE customers (id serial PRIMARY KEY, name text NOT NULL UNIQUE);
CREATE TABLE orders (id int PRIMARY KEY, customer int REFERENCES customers, total numeric CHECK (total > 0));
CREATE INDEX orders_by_customer ON orders (customer);
CREATE INDEX orders_by_total ON orders (total);
CREATE FUNCTION gross(net numeric) RETURNS numeric LANGUAGE sql IMMUTABLE AS 'SELECT net * 1.2';
CREATE VIEW sales AS SELECT customer, gross(sum(total)) FROM orders GROUP BY 1;
INSERT INTO customers (name) VALUES ('Ada');
INSERT INTO orders VALUES (1, 1, 10);
