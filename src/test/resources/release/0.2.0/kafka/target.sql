CREATE SCHEMA copysync;
CREATE TABLE copysync.released (
    key text NOT NULL,
    value text NOT NULL
);
CREATE TABLE public.hits (
    n bigint
)
WITH (fillfactor='90');
INSERT INTO copysync.released VALUES ('format', '1');
INSERT INTO copysync.released VALUES ('written/"public"."hits"', '16763');
INSERT INTO copysync.released VALUES ('note/replay.table.1:"public"."hits"', '{"columns":{"n":"INFERRED"},"dropped":false,"key":[]}');
INSERT INTO copysync.released VALUES ('offset/kafka/shop.public.hits/0', '{"afterDelete":false,"format":1,"mixed":false,"next":3,"table":["public","hits"]}');
INSERT INTO copysync.released VALUES ('offset/origin.1:"public"."hits"', '[null,null,"public"]');
INSERT INTO public.hits VALUES (0);
INSERT INTO public.hits VALUES (1);
INSERT INTO public.hits VALUES (2);
ALTER TABLE ONLY copysync.released
    ADD CONSTRAINT released_pkey PRIMARY KEY (key);
