CREATE SCHEMA copysync;
CREATE SCHEMA test_b86dae8d;
CREATE TABLE copysync.released (
    key text NOT NULL,
    value text NOT NULL
);
CREATE TABLE test_b86dae8d.customers (
    id integer NOT NULL,
    name character varying(20) NOT NULL,
    status text,
    since date
)
WITH (fillfactor='90');
CREATE TABLE test_b86dae8d.hits (
    page character varying(20),
    n integer
)
WITH (fillfactor='90');
CREATE TABLE test_b86dae8d.notes (
    id integer NOT NULL,
    body text
)
WITH (fillfactor='90');
CREATE TABLE test_b86dae8d.orders (
    id bigint NOT NULL,
    customer integer,
    total numeric(8,2)
)
WITH (fillfactor='90');
CREATE TABLE test_b86dae8d.visits (
    id integer NOT NULL,
    page text
)
WITH (fillfactor='90');
INSERT INTO copysync.released VALUES ('format', '1');
INSERT INTO copysync.released VALUES ('source', 'mariadb:1/test_b86dae8d');
INSERT INTO copysync.released VALUES ('table/"test_b86dae8d"."hits"', '{"target":{"schema":"test_b86dae8d","name":"hits"},"source":{"schema":"test_b86dae8d","name":"hits"},"id":"test_b86dae8d.hits@binlog.000001:3887","fingerprint":"{\"version\":1,\"table\":{\"name\":{\"schema\":\"test_b86dae8d\",\"name\":\"hits\"},\"columns\":[{\"name\":\"page\",\"dataType\":\"varchar\",\"type\":\"varchar(20)\",\"nullable\":true,\"collation\":\"utf8mb4_general_ci\",\"length\":20,\"scale\":0,\"generation\":\"\",\"autoIncrement\":false},{\"name\":\"n\",\"dataType\":\"int\",\"type\":\"int(11)\",\"nullable\":true,\"collation\":\"\",\"length\":10,\"scale\":0,\"generation\":\"\",\"autoIncrement\":false}],\"key\":[],\"keyIndex\":\"\",\"engine\":\"innodb\",\"versioned\":false,\"foreignKeys\":{}},\"since\":{\"file\":\"binlog.000001\",\"offset\":3887},\"asOf\":{\"file\":\"binlog.000001\",\"offset\":3887},\"eras\":[],\"retired\":[],\"outsiders\":[],\"createdAt\":\"1798721986\",\"term\":null}","columns":{"all":["page","n"],"required":[],"key":[],"generated":{},"excluded":[]},"phase":"STREAMING","position":"binlog.000001:3887@1798721977;1;;0-1:1-16","detail":"","ownRows":"REMOVE","lacksKey":false}');
INSERT INTO copysync.released VALUES ('offset/log', 'binlog.000001:3887@1798721977;1;;0-1:1-16');
INSERT INTO copysync.released VALUES ('table/"test_b86dae8d"."orders"', '{"target":{"schema":"test_b86dae8d","name":"orders"},"source":{"schema":"test_b86dae8d","name":"orders"},"id":"test_b86dae8d.orders@binlog.000001:3887","fingerprint":"{\"version\":1,\"table\":{\"name\":{\"schema\":\"test_b86dae8d\",\"name\":\"orders\"},\"columns\":[{\"name\":\"id\",\"dataType\":\"int\",\"type\":\"int(10) unsigned\",\"nullable\":false,\"collation\":\"\",\"length\":10,\"scale\":0,\"generation\":\"\",\"autoIncrement\":false},{\"name\":\"customer\",\"dataType\":\"int\",\"type\":\"int(11)\",\"nullable\":true,\"collation\":\"\",\"length\":10,\"scale\":0,\"generation\":\"\",\"autoIncrement\":false},{\"name\":\"total\",\"dataType\":\"decimal\",\"type\":\"decimal(8,2)\",\"nullable\":true,\"collation\":\"\",\"length\":8,\"scale\":2,\"generation\":\"\",\"autoIncrement\":false}],\"key\":[\"id\"],\"keyIndex\":\"PRIMARY\",\"engine\":\"innodb\",\"versioned\":false,\"foreignKeys\":{\"orders_ibfk_1\":{\"child\":{\"schema\":\"test_b86dae8d\",\"name\":\"orders\"},\"childColumns\":[\"customer\"],\"parent\":{\"schema\":\"test_b86dae8d\",\"name\":\"customers\"},\"parentColumns\":[\"id\"],\"onDelete\":\"CASCADE\",\"onUpdate\":\"NONE\"}}},\"since\":{\"file\":\"binlog.000001\",\"offset\":3887},\"asOf\":{\"file\":\"binlog.000001\",\"offset\":3887},\"eras\":[],\"retired\":[],\"outsiders\":[],\"createdAt\":\"1798721986\",\"term\":null}","columns":{"all":["id","customer","total"],"required":["id"],"key":["id"],"generated":{},"excluded":[]},"phase":"STREAMING","position":"binlog.000001:3887@1798721977;1;;0-1:1-16","detail":"","ownRows":"REMOVE","lacksKey":false}');
INSERT INTO copysync.released VALUES ('copy', 'b19326f1-5807-42e8-b892-d71675de0f7c');
INSERT INTO copysync.released VALUES ('table/"test_b86dae8d"."customers"', '{"target":{"schema":"test_b86dae8d","name":"customers"},"source":{"schema":"test_b86dae8d","name":"customers"},"id":"test_b86dae8d.customers@binlog.000001:3887","fingerprint":"{\"version\":1,\"table\":{\"name\":{\"schema\":\"test_b86dae8d\",\"name\":\"customers\"},\"columns\":[{\"name\":\"id\",\"dataType\":\"int\",\"type\":\"int(11)\",\"nullable\":false,\"collation\":\"\",\"length\":10,\"scale\":0,\"generation\":\"\",\"autoIncrement\":false},{\"name\":\"name\",\"dataType\":\"varchar\",\"type\":\"varchar(20)\",\"nullable\":false,\"collation\":\"utf8mb4_general_ci\",\"length\":20,\"scale\":0,\"generation\":\"\",\"autoIncrement\":false},{\"name\":\"status\",\"dataType\":\"enum\",\"type\":\"enum(''new'',''paid'')\",\"nullable\":true,\"collation\":\"utf8mb4_general_ci\",\"length\":4,\"scale\":0,\"generation\":\"\",\"autoIncrement\":false},{\"name\":\"since\",\"dataType\":\"date\",\"type\":\"date\",\"nullable\":true,\"collation\":\"\",\"length\":0,\"scale\":0,\"generation\":\"\",\"autoIncrement\":false}],\"key\":[\"id\"],\"keyIndex\":\"PRIMARY\",\"engine\":\"innodb\",\"versioned\":false,\"foreignKeys\":{}},\"since\":{\"file\":\"binlog.000001\",\"offset\":3887},\"asOf\":{\"file\":\"binlog.000001\",\"offset\":3887},\"eras\":[],\"retired\":[],\"outsiders\":[],\"createdAt\":\"1798721986\",\"term\":null}","columns":{"all":["id","name","status","since"],"required":["id","name"],"key":["id"],"generated":{},"excluded":[]},"phase":"STREAMING","position":"binlog.000001:3887@1798721977;1;;0-1:1-16","detail":"","ownRows":"REMOVE","lacksKey":false}');
INSERT INTO copysync.released VALUES ('table/"test_b86dae8d"."visits"', '{"target":{"schema":"test_b86dae8d","name":"visits"},"source":{"schema":"test_b86dae8d","name":"visits"},"id":"test_b86dae8d.visits@binlog.000001:4973","fingerprint":"{\"version\":1,\"table\":{\"name\":{\"schema\":\"test_b86dae8d\",\"name\":\"visits\"},\"columns\":[{\"name\":\"id\",\"dataType\":\"int\",\"type\":\"int(11)\",\"nullable\":false,\"collation\":\"\",\"length\":10,\"scale\":0,\"generation\":\"\",\"autoIncrement\":false},{\"name\":\"page\",\"dataType\":\"text\",\"type\":\"text\",\"nullable\":true,\"collation\":\"utf8mb4_general_ci\",\"length\":65535,\"scale\":0,\"generation\":\"\",\"autoIncrement\":false}],\"key\":[\"id\"],\"keyIndex\":\"PRIMARY\",\"engine\":\"innodb\",\"versioned\":false,\"foreignKeys\":{}},\"since\":{\"file\":\"binlog.000001\",\"offset\":4973},\"asOf\":{\"file\":\"binlog.000001\",\"offset\":4973},\"eras\":[],\"retired\":[],\"outsiders\":[],\"createdAt\":\"1798721989\",\"term\":null}","columns":{"all":["id","page"],"required":["id"],"key":["id"],"generated":{},"excluded":[]},"phase":"COPYING","position":null,"detail":"first copy","ownRows":"REMOVE","lacksKey":true}');
INSERT INTO copysync.released VALUES ('heartbeat', '1798721992 {"lagMillis":0,"copied":{},"failure":null}');
INSERT INTO copysync.released VALUES ('table/"test_b86dae8d"."notes"', '{"target":{"schema":"test_b86dae8d","name":"notes"},"source":{"schema":"test_b86dae8d","name":"notes"},"id":"test_b86dae8d.notes@binlog.000001:4973","fingerprint":"{\"version\":1,\"table\":{\"name\":{\"schema\":\"test_b86dae8d\",\"name\":\"notes\"},\"columns\":[{\"name\":\"id\",\"dataType\":\"int\",\"type\":\"int(11)\",\"nullable\":false,\"collation\":\"\",\"length\":10,\"scale\":0,\"generation\":\"\",\"autoIncrement\":false},{\"name\":\"body\",\"dataType\":\"text\",\"type\":\"text\",\"nullable\":true,\"collation\":\"utf8mb4_general_ci\",\"length\":65535,\"scale\":0,\"generation\":\"\",\"autoIncrement\":false}],\"key\":[\"id\"],\"keyIndex\":\"PRIMARY\",\"engine\":\"innodb\",\"versioned\":false,\"foreignKeys\":{}},\"since\":{\"file\":\"binlog.000001\",\"offset\":4973},\"asOf\":{\"file\":\"binlog.000001\",\"offset\":4973},\"eras\":[],\"retired\":[],\"outsiders\":[],\"createdAt\":\"1798721989\",\"term\":null}","columns":{"all":["id","body"],"required":["id"],"key":["id"],"generated":{},"excluded":[]},"phase":"COPIED","position":"binlog.000001:4973@1798721977;1;;0-1:1-21","detail":"","ownRows":"REMOVE","lacksKey":false}');
INSERT INTO test_b86dae8d.customers VALUES (1, 'Ada', 'paid', '2024-02-01');
INSERT INTO test_b86dae8d.customers VALUES (2, 'Björn', 'new', NULL);
INSERT INTO test_b86dae8d.hits VALUES ('/', 1);
INSERT INTO test_b86dae8d.hits VALUES ('/', 1);
INSERT INTO test_b86dae8d.notes VALUES (1, 'copied');
INSERT INTO test_b86dae8d.orders VALUES (1, 1, 9.50);
INSERT INTO test_b86dae8d.orders VALUES (2, 2, 20.00);
ALTER TABLE ONLY copysync.released
    ADD CONSTRAINT released_pkey PRIMARY KEY (key);
ALTER TABLE ONLY test_b86dae8d.customers
    ADD CONSTRAINT customers_pkey PRIMARY KEY (id);
ALTER TABLE ONLY test_b86dae8d.notes
    ADD CONSTRAINT notes_pkey PRIMARY KEY (id);
ALTER TABLE ONLY test_b86dae8d.orders
    ADD CONSTRAINT orders_pkey PRIMARY KEY (id);
