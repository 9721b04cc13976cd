-- single
CREATE EXTENSION IF NOT EXISTS matrixts SCHEMA public CASCADE;
CREATE TABLE "shop"."orders" (
  "region" text NOT NULL,
  "id" bigint NOT NULL,
  "day" date
)
USING MARS3
WITH (mars3options='prefer_load_mode=single,rowstore_size=64', compresstype=zstd, compresslevel=1)
DISTRIBUTED BY ("region", "id")
ORDER BY ("region", "id");
CREATE EXTENSION IF NOT EXISTS matrixts SCHEMA public CASCADE;
CREATE TABLE "shop"."hits" (
  "body" json,
  "day" date
)
USING MARS3
WITH (mars3options='prefer_load_mode=single,rowstore_size=64', compresstype=zstd, compresslevel=1)
DISTRIBUTED RANDOMLY
ORDER BY ("day");

-- normal
CREATE EXTENSION IF NOT EXISTS matrixts SCHEMA public CASCADE;
CREATE TABLE "shop"."orders" (
  "region" text NOT NULL,
  "id" bigint NOT NULL,
  "day" date
)
USING MARS3
WITH (mars3options='prefer_load_mode=normal,rowstore_size=64', compresstype=zstd, compresslevel=1)
DISTRIBUTED BY ("region", "id")
ORDER BY ("region", "id");
CREATE EXTENSION IF NOT EXISTS matrixts SCHEMA public CASCADE;
CREATE TABLE "shop"."hits" (
  "body" json,
  "day" date
)
USING MARS3
WITH (mars3options='prefer_load_mode=normal,rowstore_size=64', compresstype=zstd, compresslevel=1)
DISTRIBUTED RANDOMLY
ORDER BY ("day");

-- bulk
CREATE EXTENSION IF NOT EXISTS matrixts SCHEMA public CASCADE;
CREATE TABLE "shop"."orders" (
  "region" text NOT NULL,
  "id" bigint NOT NULL,
  "day" date
)
USING MARS3
WITH (mars3options='prefer_load_mode=bulk,rowstore_size=64', compresstype=zstd, compresslevel=1)
DISTRIBUTED BY ("region", "id")
ORDER BY ("region", "id");
CREATE EXTENSION IF NOT EXISTS matrixts SCHEMA public CASCADE;
CREATE TABLE "shop"."hits" (
  "body" json,
  "day" date
)
USING MARS3
WITH (mars3options='prefer_load_mode=bulk,rowstore_size=64', compresstype=zstd, compresslevel=1)
DISTRIBUTED RANDOMLY
ORDER BY ("day");
