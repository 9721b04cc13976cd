CREATE SCHEMA copysync;
CREATE SCHEMA shop;
CREATE TABLE copysync.released (
    key text NOT NULL,
    value text NOT NULL
);
CREATE TABLE shop.hits (
    page text
)
WITH (fillfactor='90');
CREATE TABLE shop.orders (
    id bigint NOT NULL,
    total bigint
)
WITH (fillfactor='90');
INSERT INTO copysync.released VALUES ('format', '1');
INSERT INTO copysync.released VALUES ('written/"shop"."orders"', '16668');
INSERT INTO copysync.released VALUES ('written/"shop"."hits"', '16673');
INSERT INTO copysync.released VALUES ('note/origin.1:"shop"."hits"', '[null,null,"shop"]');
INSERT INTO copysync.released VALUES ('note/origin.1:"shop"."orders"', '[null,null,"shop"]');
INSERT INTO copysync.released VALUES ('note/replay.table.1:"shop"."hits"', '{"columns":{"page":"INFERRED"},"dropped":false,"key":[]}');
INSERT INTO copysync.released VALUES ('note/replay.table.1:"shop"."orders"', '{"columns":{"id":"INFERRED","total":"INFERRED"},"dropped":false,"key":[]}');
INSERT INTO copysync.released VALUES ('offset/replay.log.1:ce8f6769d9fe9ff5', '3:ac9a1900f657905e');
INSERT INTO shop.hits VALUES ('/');
INSERT INTO shop.orders VALUES (1, 10);
ALTER TABLE ONLY copysync.released
    ADD CONSTRAINT released_pkey PRIMARY KEY (key);
ALTER TABLE ONLY shop.orders
    ADD CONSTRAINT orders_pkey PRIMARY KEY (id);
