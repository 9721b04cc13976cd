CREATE SCHEMA copysync;
CREATE TABLE copysync.writers (
    key text NOT NULL,
    value text NOT NULL
);
CREATE TABLE public.counters (
    id integer NOT NULL,
    n integer
)
WITH (fillfactor='90');
CREATE TABLE public.hits (
    n integer
)
WITH (fillfactor='90');
CREATE TABLE public.tags (
    name text NOT NULL,
    n integer
)
WITH (fillfactor='90');
INSERT INTO copysync.writers VALUES ('source', 'database 17393 of system 7725451995352838858');
INSERT INTO copysync.writers VALUES ('format', '2');
INSERT INTO copysync.writers VALUES ('note/postgresql/history', '1 0/76E0ED0 0 writers');
INSERT INTO copysync.writers VALUES ('copy', '43952390-d42f-44df-a3eb-7e33547cf6cc');
INSERT INTO copysync.writers VALUES ('offset/log', '0/76EDF98');
INSERT INTO copysync.writers VALUES ('table/"public"."counters"', '{"target":{"schema":"public","name":"counters"},"source":{"schema":"public","name":"counters"},"id":"17395","fingerprint":"{\"fileNode\":17395,\"columns\":{\"1\":{\"name\":\"id\",\"type\":\"integer\",\"typeOid\":23,\"stamp\":\"1047\"},\"2\":{\"name\":\"n\",\"type\":\"integer\",\"typeOid\":23,\"stamp\":\"1047\"}},\"key\":[1],\"keyStamp\":\"\",\"partitions\":{},\"membership\":\"1050/17419\",\"typeStamps\":[],\"numbers\":{\"carried\":[1,2],\"last\":2,\"required\":[1],\"labels\":[]},\"baseline\":{\"carried\":[1,2],\"last\":2,\"required\":[1],\"labels\":[]},\"changedAt\":0}","columns":{"all":["id","n"],"required":["id"],"key":["id"],"generated":{},"excluded":[]},"phase":"STREAMING","position":"0/76E9BD8","detail":"","ownRows":"REMOVE","lacksKey":false}');
INSERT INTO copysync.writers VALUES ('table/"public"."hits"', '{"target":{"schema":"public","name":"hits"},"source":{"schema":"public","name":"hits"},"id":"17407","fingerprint":"{\"fileNode\":17407,\"columns\":{\"1\":{\"name\":\"n\",\"type\":\"integer\",\"typeOid\":23,\"stamp\":\"1047\"}},\"key\":[],\"keyStamp\":\"\",\"partitions\":{},\"membership\":\"1050/17420\",\"typeStamps\":[],\"numbers\":{\"carried\":[1],\"last\":1,\"required\":[],\"labels\":[]},\"baseline\":{\"carried\":[1],\"last\":1,\"required\":[],\"labels\":[]},\"changedAt\":0}","columns":{"all":["n"],"required":[],"key":[],"generated":{},"excluded":[]},"phase":"STREAMING","position":"0/76E9BD8","detail":"","ownRows":"REMOVE","lacksKey":false}');
INSERT INTO copysync.writers VALUES ('table/"public"."tags"', '{"target":{"schema":"public","name":"tags"},"source":{"schema":"public","name":"tags"},"id":"17400","fingerprint":"{\"fileNode\":17400,\"columns\":{\"1\":{\"name\":\"name\",\"type\":\"text\",\"typeOid\":25,\"stamp\":\"1047\"},\"2\":{\"name\":\"n\",\"type\":\"integer\",\"typeOid\":23,\"stamp\":\"1047\"}},\"key\":[1],\"keyStamp\":\"\",\"partitions\":{},\"membership\":\"1050/17421\",\"typeStamps\":[],\"numbers\":{\"carried\":[1,2],\"last\":2,\"required\":[1],\"labels\":[]},\"baseline\":{\"carried\":[1,2],\"last\":2,\"required\":[1],\"labels\":[]},\"changedAt\":0}","columns":{"all":["name","n"],"required":["name"],"key":["name"],"generated":{},"excluded":[]},"phase":"STREAMING","position":"0/76E9BD8","detail":"","ownRows":"REMOVE","lacksKey":false}');
INSERT INTO copysync.writers VALUES ('writers', '{"version":1,"token":"a29e1764-2ad7-4780-8e53-69f6e9d7176c","writers":4,"tables":{"17395":{"writer":0,"hashed":{"id":"INTEGER"}},"17400":{"writer":0,"hashed":{"name":"TEXT"}},"17407":{"writer":1,"hashed":{}}}}');
INSERT INTO copysync.writers VALUES ('offset/writer/a29e1764-2ad7-4780-8e53-69f6e9d7176c/2', '0/76EDF98');
INSERT INTO copysync.writers VALUES ('offset/writer/a29e1764-2ad7-4780-8e53-69f6e9d7176c/3', '0/76EF6A8');
INSERT INTO copysync.writers VALUES ('offset/writer/a29e1764-2ad7-4780-8e53-69f6e9d7176c/1', '0/76EF6A8');
INSERT INTO copysync.writers VALUES ('offset/writer/a29e1764-2ad7-4780-8e53-69f6e9d7176c/0', '0/76EF6A8');
INSERT INTO public.counters VALUES (1, 0);
INSERT INTO public.counters VALUES (6, 0);
INSERT INTO public.counters VALUES (9, 0);
INSERT INTO public.counters VALUES (3, 1);
INSERT INTO public.counters VALUES (8, 1);
INSERT INTO public.counters VALUES (11, 1);
INSERT INTO public.counters VALUES (4, 1);
INSERT INTO public.counters VALUES (7, 1);
INSERT INTO public.counters VALUES (12, 1);
INSERT INTO public.counters VALUES (2, 1);
INSERT INTO public.counters VALUES (5, 1);
INSERT INTO public.counters VALUES (10, 1);
INSERT INTO public.hits VALUES (1);
INSERT INTO public.hits VALUES (1);
INSERT INTO public.hits VALUES (2);
INSERT INTO public.tags VALUES ('tag 3', 3);
INSERT INTO public.tags VALUES ('tag 4', 4);
INSERT INTO public.tags VALUES ('tag 8', 8);
INSERT INTO public.tags VALUES ('tag 10', 10);
INSERT INTO public.tags VALUES ('tag 11', 11);
INSERT INTO public.tags VALUES ('tag 12', 12);
INSERT INTO public.tags VALUES ('tag 1', 1);
INSERT INTO public.tags VALUES ('tag 2', 2);
INSERT INTO public.tags VALUES ('tag 7', 7);
INSERT INTO public.tags VALUES ('tag 9', 9);
ALTER TABLE ONLY copysync.writers
    ADD CONSTRAINT writers_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.counters
    ADD CONSTRAINT counters_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.tags
    ADD CONSTRAINT tags_pkey PRIMARY KEY (name);
