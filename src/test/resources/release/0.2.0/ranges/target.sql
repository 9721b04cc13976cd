CREATE SCHEMA copysync;
CREATE TABLE copysync.ranges (
    key text NOT NULL,
    value text NOT NULL
);
CREATE TABLE public.pages (
    id integer NOT NULL,
    body text
)
WITH (fillfactor='90');
INSERT INTO copysync.ranges VALUES ('format', '1');
INSERT INTO copysync.ranges VALUES ('source', 'database 16629 of system 7725451995352838858');
INSERT INTO copysync.ranges VALUES ('offset/log', '0/3EEAC10');
INSERT INTO copysync.ranges VALUES ('table/"public"."pages"', '{"target":{"schema":"public","name":"pages"},"source":{"schema":"public","name":"pages"},"id":"16631","fingerprint":"{\"fileNode\":16631,\"columns\":{\"1\":{\"name\":\"id\",\"type\":\"integer\",\"typeOid\":23,\"stamp\":\"850\"},\"2\":{\"name\":\"body\",\"type\":\"text\",\"typeOid\":25,\"stamp\":\"850\"}},\"key\":[1],\"keyStamp\":\"\",\"partitions\":{},\"membership\":\"854/16651\",\"typeStamps\":[],\"numbers\":{\"carried\":[1,2],\"last\":2,\"required\":[1],\"labels\":[]},\"baseline\":{\"carried\":[1,2],\"last\":2,\"required\":[1],\"labels\":[]},\"changedAt\":0}","columns":{"all":["id","body"],"required":["id"],"key":["id"],"generated":{},"excluded":[]},"phase":"COPYING","position":null,"detail":"first copy","ownRows":"REMOVE","lacksKey":true}');
INSERT INTO copysync.ranges VALUES ('ranges/"public"."pages"/head', 'd2dd19d4-fbe4-33f3-ae2e-f783908f053b
1 11ddb95f7e5e26ad7ad27dd1d5595eaf8cb6c8175690f862a40571de2828d391
0/3EF04F0
0');
INSERT INTO copysync.ranges VALUES ('ranges/"public"."pages"/-9223372036854775808 4496', '4');
INSERT INTO copysync.ranges VALUES ('copy', '1ea09db9-05ac-4512-9766-4fd9157d71b2');
INSERT INTO public.pages VALUES (1000, 'kept');
INSERT INTO public.pages VALUES (2000, 'kept');
INSERT INTO public.pages VALUES (3000, 'kept');
INSERT INTO public.pages VALUES (4000, 'kept');
ALTER TABLE ONLY copysync.ranges
    ADD CONSTRAINT ranges_pkey PRIMARY KEY (key);
