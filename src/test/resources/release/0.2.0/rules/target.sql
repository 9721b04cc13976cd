CREATE SCHEMA copysync;
CREATE EXTENSION IF NOT EXISTS citext WITH SCHEMA public;
COMMENT ON EXTENSION citext IS 'data type for case-insensitive character strings';
CREATE TABLE copysync.rules (
    key text NOT NULL,
    value text NOT NULL
);
CREATE TABLE public.customers (
    id integer NOT NULL,
    full_name text,
    mail text,
    card text,
    _deleted_at timestamp with time zone,
    _committed_at timestamp with time zone,
    _synced_at timestamp with time zone
)
WITH (fillfactor='90');
CREATE TABLE public.members (
    id integer NOT NULL,
    mail public.citext
)
WITH (fillfactor='90');
CREATE TABLE public.orders (
    id integer NOT NULL,
    state text,
    _origin text NOT NULL,
    _valid_from timestamp with time zone NOT NULL,
    _valid_to timestamp with time zone
)
WITH (fillfactor='90');
INSERT INTO copysync.rules VALUES ('source', 'database 16771 of system 7725451995352838858');
INSERT INTO copysync.rules VALUES ('exclusion/table.customers.exclude-columns=password', '');
INSERT INTO copysync.rules VALUES ('exclusion/tables.exclude=secrets', '');
INSERT INTO copysync.rules VALUES ('format', '2');
INSERT INTO copysync.rules VALUES ('keeping/"public"."customers"', '{"version":1,"table":{"schema":"public","name":"customers"},"keep":"DELETED","origin":null,"columns":["id","full_name","mail","card","_deleted_at","_committed_at","_synced_at"]}');
INSERT INTO copysync.rules VALUES ('keeping/"public"."orders[shop_a]"', '{"version":1,"table":{"schema":"public","name":"orders"},"keep":"HISTORY","origin":"shop_a","columns":["id","state","_origin","_valid_from","_valid_to"]}');
INSERT INTO copysync.rules VALUES ('keeping/"public"."orders[shop_b]"', '{"version":1,"table":{"schema":"public","name":"orders"},"keep":"HISTORY","origin":"shop_b","columns":["id","state","_origin","_valid_from","_valid_to"]}');
INSERT INTO copysync.rules VALUES ('table/"public"."members"', '{"target":{"schema":"public","name":"members"},"source":{"schema":"public","name":"members"},"id":"16887","fingerprint":"{\"fileNode\":16887,\"columns\":{\"1\":{\"name\":\"id\",\"type\":\"integer\",\"typeOid\":23,\"stamp\":\"903\"},\"2\":{\"name\":\"mail\",\"type\":\"public.citext\",\"typeOid\":16774,\"stamp\":\"903\"}},\"key\":[1],\"keyStamp\":\"\",\"partitions\":{},\"membership\":\"910/16951\",\"typeStamps\":[],\"numbers\":{\"carried\":[1,2],\"last\":2,\"required\":[1],\"labels\":[]},\"baseline\":{\"carried\":[1,2],\"last\":2,\"required\":[1],\"labels\":[]},\"changedAt\":0}","columns":{"all":["id","mail"],"required":["id"],"key":["id"],"generated":{},"excluded":[],"rules":{"origins":{},"conversions":{},"conditions":["mail not like ''%@staff.example''"]}},"phase":"STREAMING","position":"0/5507880","detail":"","ownRows":"REMOVE","lacksKey":false}');
INSERT INTO copysync.rules VALUES ('copy', '4e499a38-22e1-4d24-b2ff-92c9483cd886');
INSERT INTO copysync.rules VALUES ('offset/log', '0/5559CE0');
INSERT INTO copysync.rules VALUES ('table/"public"."customers"', '{"target":{"schema":"public","name":"customers"},"source":{"schema":"public","name":"customers"},"id":"16880","fingerprint":"{\"fileNode\":16880,\"columns\":{\"1\":{\"name\":\"id\",\"type\":\"integer\",\"typeOid\":23,\"stamp\":\"903\"},\"2\":{\"name\":\"name\",\"type\":\"text\",\"typeOid\":25,\"stamp\":\"903\"},\"3\":{\"name\":\"mail\",\"type\":\"text\",\"typeOid\":25,\"stamp\":\"903\"},\"4\":{\"name\":\"card\",\"type\":\"text\",\"typeOid\":25,\"stamp\":\"903\"},\"5\":{\"name\":\"password\",\"type\":\"text\",\"typeOid\":25,\"stamp\":\"903\"}},\"key\":[1],\"keyStamp\":\"\",\"partitions\":{},\"membership\":\"910/16950\",\"typeStamps\":[],\"numbers\":{\"carried\":[1,2,3,4,5],\"last\":5,\"required\":[1],\"labels\":[]},\"baseline\":{\"carried\":[1,2,3,4,5],\"last\":5,\"required\":[1],\"labels\":[]},\"changedAt\":0}","columns":{"all":["id","full_name","mail","card","_deleted_at","_committed_at","_synced_at"],"required":["id"],"key":["id"],"generated":{},"excluded":["password"],"rules":{"origins":{"full_name":"name"},"conversions":{"card":"mask last-4","mail":"mask hash ebf0b02a"},"conditions":["mail <> ''HIDDEN@example.org''"]}},"phase":"STREAMING","position":"0/5507880","detail":"","ownRows":"REMOVE","lacksKey":false}');
INSERT INTO copysync.rules VALUES ('table/"public"."orders[shop_a]"', '{"target":{"schema":"public","name":"orders[shop_a]"},"source":{"schema":"shop_a","name":"orders"},"id":"16901","fingerprint":"{\"fileNode\":16901,\"columns\":{\"1\":{\"name\":\"id\",\"type\":\"integer\",\"typeOid\":23,\"stamp\":\"903\"},\"2\":{\"name\":\"state\",\"type\":\"text\",\"typeOid\":25,\"stamp\":\"903\"}},\"key\":[1],\"keyStamp\":\"\",\"partitions\":{},\"membership\":\"910/16952\",\"typeStamps\":[],\"numbers\":{\"carried\":[1,2],\"last\":2,\"required\":[1],\"labels\":[]},\"baseline\":{\"carried\":[1,2],\"last\":2,\"required\":[1],\"labels\":[]},\"changedAt\":0}","columns":{"all":["id","state","_origin","_valid_from","_valid_to"],"required":["id","_origin","_valid_from"],"key":["_origin","id","_valid_from"],"generated":{},"excluded":[],"rules":{"origins":{},"conversions":{},"conditions":["state <> ''cart''"]}},"phase":"STREAMING","position":"0/5507880","detail":"","ownRows":"REMOVE","lacksKey":false}');
INSERT INTO copysync.rules VALUES ('table/"public"."orders[shop_b]"', '{"target":{"schema":"public","name":"orders[shop_b]"},"source":{"schema":"shop_b","name":"orders"},"id":"16908","fingerprint":"{\"fileNode\":16908,\"columns\":{\"1\":{\"name\":\"id\",\"type\":\"integer\",\"typeOid\":23,\"stamp\":\"903\"},\"2\":{\"name\":\"state\",\"type\":\"text\",\"typeOid\":25,\"stamp\":\"903\"}},\"key\":[1],\"keyStamp\":\"\",\"partitions\":{},\"membership\":\"910/16953\",\"typeStamps\":[],\"numbers\":{\"carried\":[1,2],\"last\":2,\"required\":[1],\"labels\":[]},\"baseline\":{\"carried\":[1,2],\"last\":2,\"required\":[1],\"labels\":[]},\"changedAt\":0}","columns":{"all":["id","state","_origin","_valid_from","_valid_to"],"required":["id","_origin","_valid_from"],"key":["_origin","id","_valid_from"],"generated":{},"excluded":[],"rules":{"origins":{},"conversions":{},"conditions":["state <> ''cart''"]}},"phase":"STREAMING","position":"0/5507880","detail":"","ownRows":"REMOVE","lacksKey":false}');
INSERT INTO copysync.rules VALUES ('note/postgresql/history', '1 0/553FDF0 852037184554219 rules');
INSERT INTO public.customers VALUES (1, 'Ada', '9bf5e9a234d0b8ce152fb3973fccca31f5035dbfb17b22a979f60cabbf534ee3', '*******4242', NULL, '2026-12-31 12:59:43.95+00', '2026-12-31 12:59:44.160884+00');
INSERT INTO public.customers VALUES (2, 'Björn', '78130f4502ccf7f1ed123604b8bfe014fbb8c9527779fe769d17116f1a038dff', NULL, '2026-12-31 12:59:44.554+00', '2026-12-31 12:59:44.554+00', '2026-12-31 12:59:46.325123+00');
INSERT INTO public.members VALUES (1, 'a@shop.example');
INSERT INTO public.members VALUES (3, 'c@STAFF.example');
INSERT INTO public.orders VALUES (1, 'placed', 'shop_b', '2026-12-31 12:59:43.95+00', NULL);
INSERT INTO public.orders VALUES (1, 'placed', 'shop_a', '2026-12-31 12:59:43.95+00', '2026-12-31 12:59:44.554+00');
INSERT INTO public.orders VALUES (1, 'paid', 'shop_a', '2026-12-31 12:59:44.554+00', NULL);
ALTER TABLE ONLY copysync.rules
    ADD CONSTRAINT rules_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.customers
    ADD CONSTRAINT customers_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.members
    ADD CONSTRAINT members_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.orders
    ADD CONSTRAINT orders_pkey PRIMARY KEY (_origin, id, _valid_from);
