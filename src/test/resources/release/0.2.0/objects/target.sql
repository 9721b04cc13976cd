CREATE SCHEMA copysync;
CREATE FUNCTION public.gross(net numeric) RETURNS numeric
    LANGUAGE sql IMMUTABLE
    AS $$SELECT net * 1.2$$;
CREATE TABLE copysync.objects (
    key text NOT NULL,
    value text NOT NULL
);
CREATE TABLE public.customers (
    id integer NOT NULL,
    name text NOT NULL
);
CREATE SEQUENCE public.customers_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.customers_id_seq OWNED BY public.customers.id;
CREATE TABLE public.orders (
    id integer NOT NULL,
    customer integer,
    total numeric,
    CONSTRAINT orders_total_check CHECK ((total > (0)::numeric))
);
CREATE VIEW public.sales AS
 SELECT customer,
    public.gross(sum(total)) AS gross
   FROM public.orders
  GROUP BY customer;
ALTER TABLE ONLY public.customers ALTER COLUMN id SET DEFAULT nextval('public.customers_id_seq'::regclass);
INSERT INTO copysync.objects VALUES ('format', '1');
INSERT INTO copysync.objects VALUES ('source', 'database 16548 of system 7725451995352838858');
INSERT INTO copysync.objects VALUES ('object/e8482150-b10b-3a21-bbda-316cc26b773c', '{"version":1,"id":"function public.gross(numeric)","kind":"STRUCTURE","table":null,"parent":null,"digest":"8590a512-f26c-3f39-b16b-364448d82d0e","drop":"DROP FUNCTION public.gross(numeric)","seen":"b77f1b3d5661123cdc6e0657d87ff6fc","adopted":false}');
INSERT INTO copysync.objects VALUES ('object/38b7268f-3949-3576-a8af-83d26ce99644', '{"version":1,"id":"table public.customers","kind":"TABLE","table":{"schema":"public","name":"customers"},"parent":null,"digest":"b9aee39f-e0cc-3ddf-bb5a-04ea1d340994","drop":"DROP table public.customers","seen":"","adopted":false}');
INSERT INTO copysync.objects VALUES ('object/a06461a9-f00e-3c33-8dd4-fc7d993dd936', '{"version":1,"id":"sequence public.customers_id_seq","kind":"STRUCTURE","table":null,"parent":null,"digest":"5a0cf410-ff24-38bd-b2cb-5f1990e08a17","drop":"DROP SEQUENCE public.customers_id_seq","seen":"public.customers_id_seq AS integer INCREMENT 1 MINVALUE 1 MAXVALUE 2147483647 START 1 CACHE 1 NO CYCLE","adopted":false}');
INSERT INTO copysync.objects VALUES ('object/c7b1a99d-22f9-3f0d-b08c-9c3093f8daba', '{"version":1,"id":"table public.orders","kind":"TABLE","table":{"schema":"public","name":"orders"},"parent":null,"digest":"310670e9-2640-39e9-a5b1-fd1ad603be55","drop":"DROP table public.orders","seen":"","adopted":false}');
INSERT INTO copysync.objects VALUES ('object/3c7a7bb5-2a5f-3e11-9906-b99654c3d941', '{"version":1,"id":"view public.sales","kind":"CODE","table":null,"parent":null,"digest":"61c17399-5bc4-3170-b4c5-20a9c2608dda","drop":"DROP view public.sales","seen":" SELECT customer,\n    public.gross(sum(total)) AS gross\n   FROM public.orders\n  GROUP BY customer;","adopted":false}');
INSERT INTO copysync.objects VALUES ('object/f931e193-be30-3807-b6d3-15fc65dfcef9', '{"version":1,"id":"NOT NULL of public.customers.id","kind":"NOT_NULL","table":{"schema":"public","name":"customers"},"parent":"table public.customers","digest":"390bf367-3b31-3de2-a248-1d11d6d5e728","drop":"ALTER TABLE public.customers ALTER COLUMN id DROP NOT NULL","seen":"NOT NULL","adopted":false}');
INSERT INTO copysync.objects VALUES ('object/53817361-85a8-3f92-a8c3-ca6b3018bdc4', '{"version":1,"id":"NOT NULL of public.customers.name","kind":"NOT_NULL","table":{"schema":"public","name":"customers"},"parent":"table public.customers","digest":"691bd4e3-6725-3ed7-b127-7990895cd375","drop":"ALTER TABLE public.customers ALTER COLUMN name DROP NOT NULL","seen":"NOT NULL","adopted":false}');
INSERT INTO copysync.objects VALUES ('object/413a1f8d-cefb-3313-ae77-acdd845d372d', '{"version":1,"id":"NOT NULL of public.orders.id","kind":"NOT_NULL","table":{"schema":"public","name":"orders"},"parent":"table public.orders","digest":"41dd0ce6-b5de-3b3c-b2cf-c86f73fc77e0","drop":"ALTER TABLE public.orders ALTER COLUMN id DROP NOT NULL","seen":"NOT NULL","adopted":false}');
INSERT INTO copysync.objects VALUES ('object/85107cc2-6d66-3980-9b1b-c18f8019d2bf', '{"version":1,"id":"constraint orders_total_check on public.orders","kind":"CHECK","table":{"schema":"public","name":"orders"},"parent":"table public.orders","digest":"7ab84967-3f23-308d-85c6-8e6ce43865b3","drop":"ALTER TABLE public.orders DROP CONSTRAINT orders_total_check","seen":"CHECK ((total > (0)::numeric))","adopted":false}');
INSERT INTO copysync.objects VALUES ('object/b42978ed-7676-3d97-bb40-843302bde586', '{"version":1,"id":"logging of public.customers","kind":"PROPERTY","table":{"schema":"public","name":"customers"},"parent":"table public.customers","digest":"5e4f1ee1-2bcd-30ff-b92d-5bbd52cab3a6","drop":"","seen":"SET LOGGED","adopted":false}');
INSERT INTO copysync.objects VALUES ('object/e7e27a8c-d1fa-3fcd-b1db-96567c4fafdb', '{"version":1,"id":"logging of public.orders","kind":"PROPERTY","table":{"schema":"public","name":"orders"},"parent":"table public.orders","digest":"40325a55-f5fc-3eef-ba5d-20e369791318","drop":"","seen":"SET LOGGED","adopted":false}');
INSERT INTO copysync.objects VALUES ('object/732d2388-b551-31db-810c-9cb17025ec67', '{"version":1,"id":"owner of sequence public.customers_id_seq","kind":"PROPERTY","table":null,"parent":"sequence public.customers_id_seq","digest":"f6d3b48f-bf6c-39b9-ade8-cda079a5d35f","drop":"","seen":"postgres","adopted":false}');
INSERT INTO copysync.objects VALUES ('object/bdb0a9ec-e60a-3fd0-93ef-8c2fb763c649', '{"version":1,"id":"owner of table public.customers","kind":"PROPERTY","table":null,"parent":"table public.customers","digest":"662ce59d-814a-35f5-a232-06ec9ec7681c","drop":"","seen":"postgres","adopted":false}');
INSERT INTO copysync.objects VALUES ('object/1ed27b99-3501-36fb-88d9-2a67941c6e5d', '{"version":1,"id":"owner of table public.orders","kind":"PROPERTY","table":null,"parent":"table public.orders","digest":"17eba0e9-ef35-3955-a734-5bb0cd940960","drop":"","seen":"postgres","adopted":false}');
INSERT INTO copysync.objects VALUES ('object/042fdbc6-7180-395b-9936-a0c67e2b55e7', '{"version":1,"id":"owner of view public.sales","kind":"PROPERTY","table":null,"parent":"view public.sales","digest":"b0887435-2090-31a9-b837-ff1f12ca0b45","drop":"","seen":"postgres","adopted":false}');
INSERT INTO copysync.objects VALUES ('object/8d183425-788a-3de2-8a00-a8b951dacbf8', '{"version":1,"id":"column public.customers.id","kind":"COLUMN","table":{"schema":"public","name":"customers"},"parent":"table public.customers","digest":"5b4bb11e-c832-362f-8f38-ae674e24b4fa","drop":"ALTER TABLE public.customers DROP COLUMN id","seen":"integer ","adopted":false}');
INSERT INTO copysync.objects VALUES ('object/78f9787f-4692-320f-94fc-7c684add32aa', '{"version":1,"id":"column public.orders.id","kind":"COLUMN","table":{"schema":"public","name":"orders"},"parent":"table public.orders","digest":"eb7ffc2b-0f9c-3a04-b733-a10476d64b2d","drop":"ALTER TABLE public.orders DROP COLUMN id","seen":"integer ","adopted":false}');
INSERT INTO copysync.objects VALUES ('object/49732816-821a-3905-bf7f-689f1f22a1c1', '{"version":1,"id":"column public.customers.name","kind":"COLUMN","table":{"schema":"public","name":"customers"},"parent":"table public.customers","digest":"e3dce1cc-2c27-3cc4-99d6-9c9da1ec3f0b","drop":"ALTER TABLE public.customers DROP COLUMN name","seen":"text ","adopted":false}');
INSERT INTO copysync.objects VALUES ('object/80ca26a9-6720-3d53-bdb6-2cab284fa365', '{"version":1,"id":"column public.orders.customer","kind":"COLUMN","table":{"schema":"public","name":"orders"},"parent":"table public.orders","digest":"e269d578-8a0e-30a4-a7b1-6a06019eb37e","drop":"ALTER TABLE public.orders DROP COLUMN customer","seen":"integer ","adopted":false}');
INSERT INTO copysync.objects VALUES ('offset/log', '0/2E13D80');
INSERT INTO copysync.objects VALUES ('object/46dad6b6-0822-3b33-b8a6-59fd0768ade7', '{"version":1,"id":"column public.orders.total","kind":"COLUMN","table":{"schema":"public","name":"orders"},"parent":"table public.orders","digest":"0e1cfa99-1d68-388c-91e1-06cc2b651c5f","drop":"ALTER TABLE public.orders DROP COLUMN total","seen":"numeric ","adopted":false}');
INSERT INTO copysync.objects VALUES ('object/66330508-b41e-34c2-bb7e-3ba38fe14233', '{"version":1,"id":"constraint customers_name_key on public.customers","kind":"UNIQUE","table":{"schema":"public","name":"customers"},"parent":"table public.customers","digest":"c8520006-4405-3053-9bfe-13e718816046","drop":"ALTER TABLE public.customers DROP CONSTRAINT customers_name_key","seen":"UNIQUE (name)","adopted":false}');
INSERT INTO copysync.objects VALUES ('object/7d10ac17-1bc1-3fee-8cc6-698a9336c9cb', '{"version":1,"id":"constraint customers_pkey on public.customers","kind":"KEY","table":{"schema":"public","name":"customers"},"parent":"table public.customers","digest":"4807ee17-ed74-31de-8872-0aaedd4072c8","drop":"ALTER TABLE public.customers DROP CONSTRAINT customers_pkey","seen":"PRIMARY KEY (id)","adopted":false}');
INSERT INTO copysync.objects VALUES ('copy', '2718b4f4-5600-4fac-8e87-978fc1199d54');
INSERT INTO copysync.objects VALUES ('object/e828109c-c14d-315c-abae-45fc194ab6c8', '{"version":1,"id":"constraint orders_pkey on public.orders","kind":"KEY","table":{"schema":"public","name":"orders"},"parent":"table public.orders","digest":"1da95d2e-9719-3767-bc95-4aed70f82526","drop":"ALTER TABLE public.orders DROP CONSTRAINT orders_pkey","seen":"PRIMARY KEY (id)","adopted":false}');
INSERT INTO copysync.objects VALUES ('table/"public"."customers"', '{"target":{"schema":"public","name":"customers"},"source":{"schema":"public","name":"customers"},"id":"16551","fingerprint":"{\"fileNode\":16551,\"columns\":{\"1\":{\"name\":\"id\",\"type\":\"integer\",\"typeOid\":23,\"stamp\":\"810\"},\"2\":{\"name\":\"name\",\"type\":\"text\",\"typeOid\":25,\"stamp\":\"810\"}},\"key\":[1],\"keyStamp\":\"\",\"partitions\":{},\"membership\":\"813/16590\",\"typeStamps\":[],\"numbers\":{\"carried\":[1,2],\"last\":2,\"required\":[1,2],\"labels\":[]},\"baseline\":{\"carried\":[1,2],\"last\":2,\"required\":[1,2],\"labels\":[]},\"changedAt\":0}","columns":{"all":["id","name"],"required":["id","name"],"key":["id"],"generated":{},"excluded":[]},"phase":"STREAMING","position":"0/2E07C68","detail":"","ownRows":"REMOVE","lacksKey":false}');
INSERT INTO copysync.objects VALUES ('table/"public"."orders"', '{"target":{"schema":"public","name":"orders"},"source":{"schema":"public","name":"orders"},"id":"16561","fingerprint":"{\"fileNode\":16561,\"columns\":{\"1\":{\"name\":\"id\",\"type\":\"integer\",\"typeOid\":23,\"stamp\":\"810\"},\"2\":{\"name\":\"customer\",\"type\":\"integer\",\"typeOid\":23,\"stamp\":\"810\"},\"3\":{\"name\":\"total\",\"type\":\"numeric\",\"typeOid\":1700,\"stamp\":\"810\"}},\"key\":[1],\"keyStamp\":\"\",\"partitions\":{},\"membership\":\"813/16591\",\"typeStamps\":[],\"numbers\":{\"carried\":[1,2,3],\"last\":3,\"required\":[1],\"labels\":[]},\"baseline\":{\"carried\":[1,2,3],\"last\":3,\"required\":[1],\"labels\":[]},\"changedAt\":0}","columns":{"all":["id","customer","total"],"required":["id"],"key":["id"],"generated":{},"excluded":[]},"phase":"STREAMING","position":"0/2E07C68","detail":"","ownRows":"REMOVE","lacksKey":false}');
INSERT INTO copysync.objects VALUES ('object/a14a71f4-d3a9-31a4-a09d-0ef7b4325538', '{"version":1,"id":"index public.orders_by_customer","kind":"INDEX","table":{"schema":"public","name":"orders"},"parent":"table public.orders","digest":"da8728b9-d88d-3bae-9c93-24e1f7f3ba73","drop":"DROP INDEX public.orders_by_customer","seen":"CREATE INDEX orders_by_customer ON public.orders USING btree (customer)","adopted":false}');
INSERT INTO copysync.objects VALUES ('object/04d11178-297a-3ff1-a8a6-3cb396204122', '{"version":1,"id":"index public.orders_by_total","kind":"INDEX","table":{"schema":"public","name":"orders"},"parent":"table public.orders","digest":"14df52ac-5b5e-3526-a1b3-a847c6470107","drop":"DROP INDEX public.orders_by_total","seen":"CREATE INDEX orders_by_total ON public.orders USING btree (total)","adopted":false}');
INSERT INTO copysync.objects VALUES ('note/postgresql/history', '1 0/2DF9160 0 objects');
INSERT INTO copysync.objects VALUES ('object/72435289-d860-32eb-8212-6916df0b6305', '{"version":1,"id":"sequence owned by public.customers_id_seq","kind":"PROPERTY","table":null,"parent":"sequence public.customers_id_seq","digest":"e02117dd-9d91-3808-a718-c2906b59fd04","drop":"","seen":null,"adopted":false}');
INSERT INTO copysync.objects VALUES ('object/ec7939c7-94ae-3650-83b9-50df90e02b4a', '{"version":1,"id":"constraint orders_customer_fkey on public.orders","kind":"FOREIGN_KEY","table":{"schema":"public","name":"orders"},"parent":"table public.orders","digest":"d3c5ecc4-4bf0-3816-8f2a-4cd2a133f635","drop":"ALTER TABLE public.orders DROP CONSTRAINT orders_customer_fkey","seen":"FOREIGN KEY (customer) REFERENCES public.customers(id)","adopted":false}');
INSERT INTO copysync.objects VALUES ('object/da1b5b47-282e-38a4-b6fe-5ae75dd17608', '{"version":1,"id":"default of public.customers.id","kind":"DEFAULT","table":{"schema":"public","name":"customers"},"parent":"table public.customers","digest":"2046f103-cda2-3832-88fc-bd107d0233a4","drop":"ALTER TABLE ONLY public.customers ALTER COLUMN id DROP DEFAULT","seen":"nextval(''public.customers_id_seq''::regclass)","adopted":false}');
INSERT INTO copysync.objects VALUES ('objects', '{"version":1,"mode":"all","built":true,"toBuild":0,"drift":[]}');
INSERT INTO public.customers VALUES (1, 'Ada');
INSERT INTO public.orders VALUES (1, 1, 10);
SELECT pg_catalog.setval('public.customers_id_seq', 1, false);
ALTER TABLE ONLY copysync.objects
    ADD CONSTRAINT objects_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.customers
    ADD CONSTRAINT customers_name_key UNIQUE (name);
ALTER TABLE ONLY public.customers
    ADD CONSTRAINT customers_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.orders
    ADD CONSTRAINT orders_pkey PRIMARY KEY (id);
CREATE INDEX orders_by_customer ON public.orders USING btree (customer);
CREATE INDEX orders_by_total ON public.orders USING btree (total);
ALTER TABLE ONLY public.orders
    ADD CONSTRAINT orders_customer_fkey FOREIGN KEY (customer) REFERENCES public.customers(id);
