CREATE SCHEMA copysync;
CREATE SCHEMA shop;
CREATE TABLE copysync.replay_rules (
    key text NOT NULL,
    value text NOT NULL
);
CREATE TABLE shop.customers (
    id bigint NOT NULL,
    name text,
    mail text,
    _valid_from timestamp with time zone NOT NULL,
    _valid_to timestamp with time zone
)
WITH (fillfactor='90');
INSERT INTO copysync.replay_rules VALUES ('format', '2');
INSERT INTO copysync.replay_rules VALUES ('keeping/"shop"."customers"', '{"version":1,"table":{"schema":"shop","name":"customers"},"keep":"HISTORY","origin":null,"columns":["id","name","mail","_valid_from","_valid_to"]}');
INSERT INTO copysync.replay_rules VALUES ('written/"shop"."customers"', '17344');
INSERT INTO copysync.replay_rules VALUES ('note/column-type/"shop"."customers"."mail"', 'mask hash ebf0b02a');
INSERT INTO copysync.replay_rules VALUES ('note/origin.1:"shop"."customers"', '[null,null,"shop"]');
INSERT INTO copysync.replay_rules VALUES ('note/replay.table.1:"shop"."customers"', '{"columns":{"id":"INFERRED","mail":"INFERRED","name":"INFERRED","password":"INFERRED"},"dropped":false,"key":[]}');
INSERT INTO copysync.replay_rules VALUES ('note/table-where/"shop"."customers"', 'the rows where name <> ''HIDDEN''');
INSERT INTO copysync.replay_rules VALUES ('offset/replay.log.1:4131706f73235e0f', '3:68aa8509cf5ffa6c');
INSERT INTO shop.customers VALUES (1, 'Ada', '9bf5e9a234d0b8ce152fb3973fccca31f5035dbfb17b22a979f60cabbf534ee3', '1970-01-01 00:00:01+00', NULL);
ALTER TABLE ONLY copysync.replay_rules
    ADD CONSTRAINT replay_rules_pkey PRIMARY KEY (key);
ALTER TABLE ONLY shop.customers
    ADD CONSTRAINT customers_pkey PRIMARY KEY (id, _valid_from);
