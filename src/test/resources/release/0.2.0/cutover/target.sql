CREATE SCHEMA copysync;
CREATE TABLE copysync.cutover (
    key text NOT NULL,
    value text NOT NULL
);
CREATE TABLE public.orders (
    id integer NOT NULL,
    total integer
)
WITH (fillfactor='90');
INSERT INTO copysync.cutover VALUES ('source', 'database 17361 of system 7725451995352838858');
INSERT INTO copysync.cutover VALUES ('copy', '978c8c0f-319b-464a-9d59-a1977c38d9e7');
INSERT INTO copysync.cutover VALUES ('table/"public"."orders"', '{"target":{"schema":"public","name":"orders"},"source":{"schema":"public","name":"orders"},"id":"17363","fingerprint":"{\"fileNode\":17363,\"columns\":{\"1\":{\"name\":\"id\",\"type\":\"integer\",\"typeOid\":23,\"stamp\":\"1013\"},\"2\":{\"name\":\"total\",\"type\":\"integer\",\"typeOid\":23,\"stamp\":\"1013\"}},\"key\":[1],\"keyStamp\":\"\",\"partitions\":{},\"membership\":\"1016/17377\",\"typeStamps\":[],\"numbers\":{\"carried\":[1,2],\"last\":2,\"required\":[1],\"labels\":[]},\"baseline\":{\"carried\":[1,2],\"last\":2,\"required\":[1],\"labels\":[]},\"changedAt\":0}","columns":{"all":["id","total"],"required":["id"],"key":["id"],"generated":{},"excluded":[]},"phase":"STREAMING","position":"0/6E8D608","detail":"","ownRows":"REMOVE","lacksKey":false}');
INSERT INTO copysync.cutover VALUES ('note/postgresql/history', '1 0/6E8B468 0 cutover');
INSERT INTO copysync.cutover VALUES ('offset/log', '0/6E8F330');
INSERT INTO copysync.cutover VALUES ('format', '2');
INSERT INTO copysync.cutover VALUES ('cutover', '{"version":1,"at":"2026-12-31T13:00:05Z","wayBack":true}');
INSERT INTO public.orders VALUES (1, 10);
INSERT INTO public.orders VALUES (2, 20);
ALTER TABLE ONLY copysync.cutover
    ADD CONSTRAINT cutover_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.orders
    ADD CONSTRAINT orders_pkey PRIMARY KEY (id);
CREATE PUBLICATION cutover WITH (publish = 'insert, update, delete, truncate', publish_via_partition_root = true);
ALTER PUBLICATION cutover ADD TABLE ONLY public.orders;
