-- Something to sync. PostgreSQL and MySQL both read this file.
CREATE TABLE orders (
    id       bigint PRIMARY KEY,
    customer varchar(80) NOT NULL,
    total    decimal(10, 2) NOT NULL
);

INSERT INTO orders VALUES (1, 'first', 19.90), (2, 'second', 250.00), (3, 'third', 7.25);
