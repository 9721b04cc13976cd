-- single
CREATE TABLE "shop"."orders" (
  "region" text NOT NULL,
  "id" bigint NOT NULL,
  "day" date,
  PRIMARY KEY ("region", "id")
)
USING zedstore
WITH (autovacuum_vacuum_scale_factor=0.05);
CREATE TABLE "shop"."hits" (
  "body" json,
  "day" date
)
USING zedstore
WITH (autovacuum_vacuum_scale_factor=0.05);

-- normal
CREATE TABLE "shop"."orders" (
  "region" text NOT NULL,
  "id" bigint NOT NULL,
  "day" date,
  PRIMARY KEY ("region", "id")
)
USING zedstore;
CREATE TABLE "shop"."hits" (
  "body" json,
  "day" date
)
USING zedstore;

-- bulk
CREATE TABLE "shop"."orders" (
  "region" text NOT NULL,
  "id" bigint NOT NULL,
  "day" date,
  PRIMARY KEY ("region", "id")
)
USING zedstore
WITH (autovacuum_vacuum_scale_factor=0.4);
CREATE TABLE "shop"."hits" (
  "body" json,
  "day" date
)
USING zedstore
WITH (autovacuum_vacuum_scale_factor=0.4);
