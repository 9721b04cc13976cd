-- single
CREATE TABLE "shop"."orders" (
  "region" text NOT NULL,
  "id" bigint NOT NULL,
  "day" date,
  PRIMARY KEY ("region", "id")
)
WITH (fillfactor=70, autovacuum_vacuum_scale_factor=0.05);
CREATE TABLE "shop"."hits" (
  "body" json,
  "day" date
)
WITH (fillfactor=70, autovacuum_vacuum_scale_factor=0.05);

-- normal
CREATE TABLE "shop"."orders" (
  "region" text NOT NULL,
  "id" bigint NOT NULL,
  "day" date,
  PRIMARY KEY ("region", "id")
)
WITH (fillfactor=90);
CREATE TABLE "shop"."hits" (
  "body" json,
  "day" date
)
WITH (fillfactor=90);

-- bulk
CREATE TABLE "shop"."orders" (
  "region" text NOT NULL,
  "id" bigint NOT NULL,
  "day" date,
  PRIMARY KEY ("region", "id")
)
WITH (fillfactor=100, autovacuum_vacuum_scale_factor=0.4);
CREATE TABLE "shop"."hits" (
  "body" json,
  "day" date
)
WITH (fillfactor=100, autovacuum_vacuum_scale_factor=0.4);
