-- single
CREATE TABLE "shop"."orders" (
  "region" text NOT NULL,
  "id" bigint NOT NULL,
  "day" date,
  PRIMARY KEY (("region", "id") HASH)
)
SPLIT INTO 1 TABLETS;
CREATE TABLE "shop"."hits" (
  "body" json,
  "day" date
)
SPLIT INTO 1 TABLETS;

-- normal
CREATE TABLE "shop"."orders" (
  "region" text NOT NULL,
  "id" bigint NOT NULL,
  "day" date,
  PRIMARY KEY (("region", "id") HASH)
);
CREATE TABLE "shop"."hits" (
  "body" json,
  "day" date
);

-- bulk
CREATE TABLE "shop"."orders" (
  "region" text NOT NULL,
  "id" bigint NOT NULL,
  "day" date,
  PRIMARY KEY (("region", "id") HASH)
)
SPLIT INTO 8 TABLETS;
CREATE TABLE "shop"."hits" (
  "body" json,
  "day" date
)
SPLIT INTO 8 TABLETS;
