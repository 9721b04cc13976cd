CREATE SCHEMA copysync;
CREATE TABLE copysync.cutover (
    key text NOT NULL,
    value text NOT NULL
);
CREATE TABLE public.orders (
    id integer NOT NULL,
    total integer
);
INSERT INTO copysync.cutover VALUES ('format', '1');
INSERT INTO copysync.cutover VALUES ('source', 'database 17362 of system 7725451995352838858');
INSERT INTO copysync.cutover VALUES ('offset/log', '0/6E94830');
INSERT INTO copysync.cutover VALUES ('table/"public"."orders"', '{"target":{"schema":"public","name":"orders"},"source":{"schema":"public","name":"orders"},"id":"17378","fingerprint":"{\"fileNode\":17378,\"columns\":{\"1\":{\"name\":\"id\",\"type\":\"integer\",\"typeOid\":23,\"stamp\":\"1020\"},\"2\":{\"name\":\"total\",\"type\":\"integer\",\"typeOid\":23,\"stamp\":\"1020\"}},\"key\":[1],\"keyStamp\":\"\",\"partitions\":{},\"membership\":\"1035/17392\",\"typeStamps\":[],\"numbers\":{\"carried\":[1,2],\"last\":2,\"required\":[1],\"labels\":[]},\"baseline\":{\"carried\":[1,2],\"last\":2,\"required\":[1],\"labels\":[]},\"changedAt\":0}","columns":{"all":["id","total"],"required":["id"],"key":["id"],"generated":{},"excluded":[]},"phase":"COPIED","position":"0/6E952C8","detail":"","ownRows":"REMOVE","lacksKey":false}');
INSERT INTO copysync.cutover VALUES ('carried/*', '{"version":1}');
INSERT INTO public.orders VALUES (1, 10);
INSERT INTO public.orders VALUES (2, 20);
ALTER TABLE ONLY copysync.cutover
    ADD CONSTRAINT cutover_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.orders
    ADD CONSTRAINT orders_pkey PRIMARY KEY (id);
