CREATE SCHEMA copysync;
CREATE SCHEMA test_070ef309;
CREATE TABLE copysync.mariadb_rules (
    key text NOT NULL,
    value text NOT NULL
);
CREATE TABLE test_070ef309.customers (
    id integer NOT NULL,
    name character varying(20),
    mail text,
    _valid_from timestamp with time zone NOT NULL,
    _valid_to timestamp with time zone
)
WITH (fillfactor='90');
CREATE TABLE test_070ef309.orders (
    id integer NOT NULL,
    state character varying(20)
)
WITH (fillfactor='90');
INSERT INTO copysync.mariadb_rules VALUES ('source', 'mariadb:1/test_070ef309');
INSERT INTO copysync.mariadb_rules VALUES ('exclusion/tables.exclude=secrets', '');
INSERT INTO copysync.mariadb_rules VALUES ('exclusion/table.customers.exclude-columns=password', '');
INSERT INTO copysync.mariadb_rules VALUES ('format', '2');
INSERT INTO copysync.mariadb_rules VALUES ('keeping/"test_070ef309"."customers"', '{"version":1,"table":{"schema":"test_070ef309","name":"customers"},"keep":"HISTORY","origin":null,"columns":["id","name","mail","_valid_from","_valid_to"]}');
INSERT INTO copysync.mariadb_rules VALUES ('table/"test_070ef309"."orders"', '{"target":{"schema":"test_070ef309","name":"orders"},"source":{"schema":"test_070ef309","name":"orders"},"id":"test_070ef309.orders@binlog.000001:1927","fingerprint":"{\"version\":1,\"table\":{\"name\":{\"schema\":\"test_070ef309\",\"name\":\"orders\"},\"columns\":[{\"name\":\"id\",\"dataType\":\"int\",\"type\":\"int(11)\",\"nullable\":false,\"collation\":\"\",\"length\":10,\"scale\":0,\"generation\":\"\",\"autoIncrement\":false},{\"name\":\"state\",\"dataType\":\"varchar\",\"type\":\"varchar(20)\",\"nullable\":true,\"collation\":\"utf8mb4_general_ci\",\"length\":20,\"scale\":0,\"generation\":\"\",\"autoIncrement\":false}],\"key\":[\"id\"],\"keyIndex\":\"PRIMARY\",\"engine\":\"innodb\",\"versioned\":false,\"foreignKeys\":{}},\"since\":{\"file\":\"binlog.000001\",\"offset\":1927},\"asOf\":{\"file\":\"binlog.000001\",\"offset\":1927},\"eras\":[],\"retired\":[],\"outsiders\":[],\"createdAt\":\"1798721978\",\"term\":null}","columns":{"all":["id","state"],"required":["id"],"key":["id"],"generated":{},"excluded":[],"rules":{"origins":{},"conversions":{},"conditions":["state <> ''cart''"]}},"phase":"STREAMING","position":"binlog.000001:1927@1798721977;1;;0-1:1-7","detail":"","ownRows":"REMOVE","lacksKey":false}');
INSERT INTO copysync.mariadb_rules VALUES ('offset/log', 'binlog.000001:1927@1798721977;1;;0-1:1-7');
INSERT INTO copysync.mariadb_rules VALUES ('copy', 'ee7ac23e-8600-41f8-bc20-398dc132e853');
INSERT INTO copysync.mariadb_rules VALUES ('table/"test_070ef309"."customers"', '{"target":{"schema":"test_070ef309","name":"customers"},"source":{"schema":"test_070ef309","name":"customers"},"id":"test_070ef309.customers@binlog.000001:1927","fingerprint":"{\"version\":1,\"table\":{\"name\":{\"schema\":\"test_070ef309\",\"name\":\"customers\"},\"columns\":[{\"name\":\"id\",\"dataType\":\"int\",\"type\":\"int(11)\",\"nullable\":false,\"collation\":\"\",\"length\":10,\"scale\":0,\"generation\":\"\",\"autoIncrement\":false},{\"name\":\"name\",\"dataType\":\"varchar\",\"type\":\"varchar(20)\",\"nullable\":true,\"collation\":\"utf8mb4_general_ci\",\"length\":20,\"scale\":0,\"generation\":\"\",\"autoIncrement\":false},{\"name\":\"mail\",\"dataType\":\"varchar\",\"type\":\"varchar(20)\",\"nullable\":true,\"collation\":\"utf8mb4_general_ci\",\"length\":20,\"scale\":0,\"generation\":\"\",\"autoIncrement\":false},{\"name\":\"password\",\"dataType\":\"varchar\",\"type\":\"varchar(20)\",\"nullable\":true,\"collation\":\"utf8mb4_general_ci\",\"length\":20,\"scale\":0,\"generation\":\"\",\"autoIncrement\":false}],\"key\":[\"id\"],\"keyIndex\":\"PRIMARY\",\"engine\":\"innodb\",\"versioned\":false,\"foreignKeys\":{}},\"since\":{\"file\":\"binlog.000001\",\"offset\":1927},\"asOf\":{\"file\":\"binlog.000001\",\"offset\":1927},\"eras\":[],\"retired\":[],\"outsiders\":[],\"createdAt\":\"1798721978\",\"term\":null}","columns":{"all":["id","name","mail","_valid_from","_valid_to"],"required":["id","_valid_from"],"key":["id","_valid_from"],"generated":{},"excluded":["password"],"rules":{"origins":{},"conversions":{"mail":"mask hash ebf0b02a"},"conditions":["id < 90"]}},"phase":"STREAMING","position":"binlog.000001:1927@1798721977;1;;0-1:1-7","detail":"","ownRows":"REMOVE","lacksKey":false}');
INSERT INTO test_070ef309.customers VALUES (1, 'Ada', '9bf5e9a234d0b8ce152fb3973fccca31f5035dbfb17b22a979f60cabbf534ee3', '2026-12-31 04:59:40.073-08', NULL);
INSERT INTO test_070ef309.orders VALUES (1, 'placed');
INSERT INTO test_070ef309.orders VALUES (3, 'CART');
ALTER TABLE ONLY copysync.mariadb_rules
    ADD CONSTRAINT mariadb_rules_pkey PRIMARY KEY (key);
ALTER TABLE ONLY test_070ef309.customers
    ADD CONSTRAINT customers_pkey PRIMARY KEY (id, _valid_from);
ALTER TABLE ONLY test_070ef309.orders
    ADD CONSTRAINT orders_pkey PRIMARY KEY (id);
