CREATE SCHEMA copysync;
CREATE TYPE public.status AS ENUM (
    'new',
    'paid'
);
CREATE TABLE copysync.released (
    key text NOT NULL,
    value text NOT NULL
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
CREATE TABLE public.orders (
    id integer NOT NULL,
    total numeric(8,2)
)
WITH (fillfactor='90');
INSERT INTO copysync.released VALUES ('format', '1');
INSERT INTO copysync.released VALUES ('written/"public"."customers"', '17297');
INSERT INTO copysync.released VALUES ('written/"public"."hits"', '17305');
INSERT INTO copysync.released VALUES ('written/"public"."orders"', '17310');
INSERT INTO copysync.released VALUES ('offset/replay.log.1:c5e0af8c4dc0d50e', '36:636288af4a355690');
INSERT INTO public.customers VALUES (1, 'Ada', 'paid', DEFAULT);
INSERT INTO public.customers VALUES (2, 'Björn', 'new', DEFAULT);
INSERT INTO public.hits VALUES ('/', 1);
INSERT INTO public.hits VALUES ('/', 1);
INSERT INTO public.orders VALUES (1, 9.50);
INSERT INTO public.orders VALUES (11, 20.00);
INSERT INTO public.orders VALUES (2, 500.00);
INSERT INTO public.orders VALUES (12, 600.00);
INSERT INTO public.orders VALUES (3, 30.00);
ALTER TABLE ONLY copysync.released
    ADD CONSTRAINT released_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.customers
    ADD CONSTRAINT customers_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.orders
    ADD CONSTRAINT orders_pkey PRIMARY KEY (id);
