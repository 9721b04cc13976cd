-- single
CREATE TABLE "shop"."orders" (
  "region" text NOT NULL,
  "id" bigint NOT NULL,
  "day" date,
  PRIMARY KEY ("region", "id")
)
WITH (appendonly=false, fillfactor=70)
DISTRIBUTED BY ("region", "id");
CREATE TABLE "shop"."hits" (
  "body" json,
  "day" date
)
WITH (appendonly=false, fillfactor=70)
DISTRIBUTED RANDOMLY;

-- normal
CREATE TABLE "shop"."orders" (
  "region" text NOT NULL,
  "id" bigint NOT NULL,
  "day" date,
  PRIMARY KEY ("region", "id")
)
WITH (appendonly=false)
DISTRIBUTED BY ("region", "id");
CREATE TABLE "shop"."hits" (
  "body" json,
  "day" date
)
WITH (appendonly=false)
DISTRIBUTED RANDOMLY;

-- bulk
CREATE TABLE "shop"."orders" (
  "region" text NOT NULL,
  "id" bigint NOT NULL,
  "day" date
)
WITH (appendonly=true, orientation=column, compresstype=zstd, compresslevel=1)
DISTRIBUTED BY ("region", "id");
CREATE TABLE "shop"."hits" (
  "body" json,
  "day" date
)
WITH (appendonly=true, orientation=column, compresstype=zstd, compresslevel=1)
DISTRIBUTED RANDOMLY;
