CREATE SCHEMA copysync;
CREATE TYPE public.status AS ENUM (
    'new',
    'paid'
);
CREATE TABLE copysync.released (
    key text NOT NULL,
    value text NOT NULL
);
CREATE TABLE copysync."released$dead_letters" (
    id bigint NOT NULL,
    table_schema text NOT NULL,
    table_name text NOT NULL,
    operation text NOT NULL,
    content text NOT NULL,
    error text NOT NULL,
    since timestamp with time zone NOT NULL
);
CREATE TABLE public.customers (
    id integer NOT NULL,
    name text NOT NULL,
    status public.status,
    initial text GENERATED ALWAYS AS ("left"(name, 1)) STORED
)
WITH (fillfactor='90');
CREATE TABLE public.hits (
    page text,
    n integer
)
WITH (fillfactor='90');
CREATE TABLE public.notes (
    id integer NOT NULL,
    body text
)
WITH (fillfactor='90');
CREATE TABLE public.orders (
    id integer NOT NULL,
    total numeric(8,2),
    CONSTRAINT small CHECK ((total < (100)::numeric))
)
WITH (fillfactor='90');
CREATE TABLE public.visits (
    id integer NOT NULL,
    page text
)
WITH (fillfactor='90');
INSERT INTO copysync.released VALUES ('format', '1');
INSERT INTO copysync.released VALUES ('source', 'database 16384 of system 7725451995352838858');
INSERT INTO copysync.released VALUES ('table/"public"."hits"', '{"target":{"schema":"public","name":"hits"},"source":{"schema":"public","name":"hits"},"id":"16399","fingerprint":"{\"fileNode\":16399,\"columns\":{\"1\":{\"name\":\"page\",\"type\":\"text\",\"typeOid\":25,\"stamp\":\"740\"},\"2\":{\"name\":\"n\",\"type\":\"integer\",\"typeOid\":23,\"stamp\":\"740\"}},\"key\":[],\"keyStamp\":\"\",\"partitions\":{},\"membership\":\"743/16429\",\"typeStamps\":[],\"numbers\":{\"carried\":[1,2],\"last\":2,\"required\":[],\"labels\":[]},\"baseline\":{\"carried\":[1,2],\"last\":2,\"required\":[],\"labels\":[]},\"changedAt\":0}","columns":{"all":["page","n"],"required":[],"key":[],"generated":{},"excluded":[]},"phase":"STREAMING","position":"0/1D38728","detail":"","ownRows":"REMOVE","lacksKey":false}');
INSERT INTO copysync.released VALUES ('table/"public"."orders"', '{"target":{"schema":"public","name":"orders"},"source":{"schema":"public","name":"orders"},"id":"16404","fingerprint":"{\"fileNode\":0,\"columns\":{\"1\":{\"name\":\"id\",\"type\":\"integer\",\"typeOid\":23,\"stamp\":\"740\"},\"2\":{\"name\":\"total\",\"type\":\"numeric(8,2)\",\"typeOid\":1700,\"stamp\":\"740\"}},\"key\":[1],\"keyStamp\":\"\",\"partitions\":{\"16409\":\"740/16409\",\"16414\":\"740/16414\"},\"membership\":\"743/16430\",\"typeStamps\":[\"key:\"],\"numbers\":{\"carried\":[1,2],\"last\":2,\"required\":[1],\"labels\":[]},\"baseline\":{\"carried\":[1,2],\"last\":2,\"required\":[1],\"labels\":[]},\"changedAt\":0}","columns":{"all":["id","total"],"required":["id"],"key":["id"],"generated":{},"excluded":[]},"phase":"STREAMING","position":"0/1D38728","detail":"","ownRows":"REMOVE","lacksKey":false}');
INSERT INTO copysync.released VALUES ('dead-letters', '4');
INSERT INTO copysync.released VALUES ('table/"public"."customers"', '{"target":{"schema":"public","name":"customers"},"source":{"schema":"public","name":"customers"},"id":"16391","fingerprint":"{\"fileNode\":16391,\"columns\":{\"1\":{\"name\":\"id\",\"type\":\"integer\",\"typeOid\":23,\"stamp\":\"740\"},\"2\":{\"name\":\"name\",\"type\":\"text\",\"typeOid\":25,\"stamp\":\"740\"},\"3\":{\"name\":\"status\",\"type\":\"public.status\",\"typeOid\":16387,\"stamp\":\"740\"},\"4\":{\"name\":\"initial\",\"type\":\"text\",\"typeOid\":25,\"stamp\":\"740\"}},\"key\":[1],\"keyStamp\":\"\",\"partitions\":{},\"membership\":\"743/16428\",\"typeStamps\":[\"16388=new\",\"16388@740\",\"16390=paid\",\"16390@740\"],\"numbers\":{\"carried\":[1,2,3],\"last\":4,\"required\":[1,2],\"labels\":[]},\"baseline\":{\"carried\":[1,2,3],\"last\":4,\"required\":[1,2],\"labels\":[]},\"changedAt\":0}","columns":{"all":["id","name","status","initial"],"required":["id","name"],"key":["id"],"generated":{"initial":"\"left\"(name, 1)"},"excluded":[]},"phase":"STREAMING","position":"0/1D38728","detail":"","ownRows":"REMOVE","lacksKey":false}');
INSERT INTO copysync.released VALUES ('copy', '6f283957-1c33-4f72-a0f7-ea8b0983de01');
INSERT INTO copysync.released VALUES ('table/"public"."notes"', '{"target":{"schema":"public","name":"notes"},"source":{"schema":"public","name":"notes"},"id":"16488","fingerprint":"{\"fileNode\":16488,\"columns\":{\"1\":{\"name\":\"id\",\"type\":\"integer\",\"typeOid\":23,\"stamp\":\"773\"},\"2\":{\"name\":\"body\",\"type\":\"text\",\"typeOid\":25,\"stamp\":\"773\"}},\"key\":[1],\"keyStamp\":\"\",\"partitions\":{},\"membership\":\"743/16506\",\"typeStamps\":[],\"numbers\":{\"carried\":[1,2],\"last\":2,\"required\":[1],\"labels\":[]},\"baseline\":{\"carried\":[1,2],\"last\":2,\"required\":[1],\"labels\":[]},\"changedAt\":0}","columns":{"all":["id","body"],"required":["id"],"key":["id"],"generated":{},"excluded":[]},"phase":"COPIED","position":"0/1D5AEB0","detail":"","ownRows":"REMOVE","lacksKey":false}');
INSERT INTO copysync.released VALUES ('note/postgresql/history', '1 0/1D3DAE0 852037163130652 released');
INSERT INTO copysync.released VALUES ('offset/log', '0/1D3DBB8');
INSERT INTO copysync.released VALUES ('table/"public"."visits"', '{"target":{"schema":"public","name":"visits"},"source":{"schema":"public","name":"visits"},"id":"16495","fingerprint":"{\"fileNode\":16495,\"columns\":{\"1\":{\"name\":\"id\",\"type\":\"integer\",\"typeOid\":23,\"stamp\":\"773\"},\"2\":{\"name\":\"page\",\"type\":\"text\",\"typeOid\":25,\"stamp\":\"773\"}},\"key\":[1],\"keyStamp\":\"\",\"partitions\":{},\"membership\":\"743/16507\",\"typeStamps\":[],\"numbers\":{\"carried\":[1,2],\"last\":2,\"required\":[1],\"labels\":[]},\"baseline\":{\"carried\":[1,2],\"last\":2,\"required\":[1],\"labels\":[]},\"changedAt\":0}","columns":{"all":["id","page"],"required":["id"],"key":["id"],"generated":{},"excluded":[]},"phase":"COPYING","position":null,"detail":"first copy","ownRows":"REMOVE","lacksKey":true}');
INSERT INTO copysync."released$dead_letters" VALUES (1, 'public', 'orders', 'insert', '{"format":1,"types":{"id":"integer","total":"numeric(8,2)"},"key":["id"],"before":null,"after":{"id":"2","total":"500.00"}}', 'new row for relation "orders" violates check constraint "small". Failing row contains (2, 500.00).', '2026-12-31 12:59:24.576137+00');
INSERT INTO copysync."released$dead_letters" VALUES (2, 'public', 'orders', 'insert', '{"format":1,"types":{"id":"integer","total":"numeric(8,2)"},"key":["id"],"before":null,"after":{"id":"12","total":"600.00"}}', 'new row for relation "orders" violates check constraint "small". Failing row contains (12, 600.00).', '2026-12-31 12:59:24.587055+00');
INSERT INTO public.customers VALUES (1, 'Ada', 'paid', DEFAULT);
INSERT INTO public.customers VALUES (2, 'Björn', 'new', DEFAULT);
INSERT INTO public.hits VALUES ('/', 1);
INSERT INTO public.hits VALUES ('/', 1);
INSERT INTO public.notes VALUES (1, 'copied');
INSERT INTO public.orders VALUES (1, 9.50);
INSERT INTO public.orders VALUES (11, 20.00);
INSERT INTO public.orders VALUES (3, 30.00);
ALTER TABLE ONLY copysync."released$dead_letters"
    ADD CONSTRAINT "released$dead_letters_pkey" PRIMARY KEY (id);
ALTER TABLE ONLY copysync.released
    ADD CONSTRAINT released_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.customers
    ADD CONSTRAINT customers_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.notes
    ADD CONSTRAINT notes_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.orders
    ADD CONSTRAINT orders_pkey PRIMARY KEY (id);
