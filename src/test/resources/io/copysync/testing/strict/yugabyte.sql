-- YugabyteDB's functions, and its rules for keys and numbers. Its temp tables are PostgreSQL's own, and have no such rules.
-- The engine's limit on temporary files is 1 GB. This one is scaled to the tables of tests, and holds for later sessions.
DO $$ BEGIN EXECUTE format('ALTER DATABASE %I SET temp_file_limit = %L', current_database(), '16MB'); END $$;

CREATE FUNCTION pg_catalog.yb_is_database_colocated() RETURNS boolean LANGUAGE sql AS 'SELECT false';

CREATE FUNCTION pg_catalog.yb_get_effective_transaction_isolation_level() RETURNS text LANGUAGE sql AS $$
  SELECT pg_catalog.current_setting('transaction_isolation')
$$;

CREATE FUNCTION pg_catalog.yb_servers()
RETURNS TABLE (host text, port bigint, num_connections bigint, node_type text, cloud text, region text, zone text,
               public_ip text, uuid text)
LANGUAGE sql AS $$
  SELECT '127.0.0.1', port::bigint, 0::bigint, 'primary', 'cloud1', 'datacenter1', 'rack1', '', md5(port::text)
  FROM unnest(ARRAY:ports) AS port
$$;

CREATE FUNCTION pg_rehearsal.check_retype(relation oid) RETURNS void LANGUAGE sql AS $$
  SELECT pg_rehearsal.fail('0A000', 'cannot change the type of a column of a partitioned table')
  FROM pg_class WHERE oid = relation AND (relkind = 'p' OR relispartition)
$$;

CREATE FUNCTION pg_rehearsal.check_indexes(relation oid) RETURNS void LANGUAGE sql AS $$
  SELECT pg_rehearsal.fail('0A000', CASE
      WHEN amname NOT IN ('btree', 'hash') THEN format('index method "%s" not supported yet', amname)
      WHEN NOT indimmediate THEN 'DEFERRABLE unique constraints are not yet supported'
      ELSE format('%s containing column of type ''%s'' not yet supported',
                  CASE WHEN indisprimary THEN 'PRIMARY KEY' ELSE 'INDEX' END, upper(typname)) END)
  FROM pg_index i JOIN pg_class c ON c.oid = indexrelid JOIN pg_am am ON am.oid = c.relam
  JOIN pg_attribute k ON k.attrelid = indexrelid AND k.attnum <= indnkeyatts
  LEFT JOIN pg_attribute a ON a.attrelid = indrelid AND a.attnum = indkey[k.attnum - 1]
  JOIN pg_type t ON t.oid = (pg_rehearsal.base_type(coalesce(a.atttypid, k.atttypid), -1)).id
  WHERE indrelid = relation AND amname <> 'gin'
    AND (amname NOT IN ('btree', 'hash') OR NOT indimmediate OR NOT (typtype = 'e' OR typname ~
      '^(bool|bytea|char|name|int[248]|text|oid|xid8?|float[48]|money|bpchar|varchar|date|time|timestamp(tz)?|numeric|uuid|pg_lsn|reg[a-z]+|(int2|oid)vector)$'))
$$;

CREATE FUNCTION pg_rehearsal.stored_number(number numeric) RETURNS numeric LANGUAGE plpgsql STRICT AS $$
BEGIN
  IF number::text IN ('NaN', 'Infinity', '-Infinity') THEN
    PERFORM pg_rehearsal.fail('0A000', format('DECIMAL does not support %s yet', ltrim(number::text, '-')));
  END IF;
  RETURN trim_scale(number);
END $$;

-- Gives a table the trigger that stores its numbers. A column with a scale pads them again, as the engine's reads do.
CREATE FUNCTION pg_rehearsal.watch_numbers(relation oid) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  watched boolean := EXISTS (SELECT FROM pg_trigger WHERE tgrelid = relation AND tgname = '~rehearsal');
  assignments text := (
    SELECT string_agg(format('NEW.%1$I := pg_rehearsal.stored_number(NEW.%1$I);', attname), ' ') FROM pg_attribute
    WHERE attrelid = relation AND attnum > 0 AND NOT attisdropped AND attgenerated = ''
      AND (pg_rehearsal.base_type(atttypid, atttypmod)).id = 'numeric'::regtype);
BEGIN
  IF watched OR assignments IS NOT NULL THEN
    EXECUTE format('CREATE OR REPLACE FUNCTION pg_rehearsal.numbers_%s() RETURNS trigger LANGUAGE plpgsql AS %L',
                   relation, concat('BEGIN ', assignments, ' RETURN NEW; END'));
  END IF;
  IF NOT watched AND assignments IS NOT NULL THEN
    EXECUTE format('CREATE TRIGGER "~rehearsal" BEFORE INSERT OR UPDATE ON %s FOR EACH ROW
                    EXECUTE FUNCTION pg_rehearsal.numbers_%s()', relation::regclass, relation);
    UPDATE pg_trigger SET tgenabled = 'A' WHERE tgrelid = relation AND tgname = '~rehearsal';
  END IF;
END $$;

-- Makes a temp table refuse a row that does not fit a page. The real one would first try to compress it.
CREATE FUNCTION pg_rehearsal.take_toast_from(relation regclass) RETURNS void LANGUAGE sql AS $$
  UPDATE pg_catalog.pg_attribute SET attstorage = 'p' WHERE attrelid = relation AND attnum > 0 AND attlen = -1
$$ SECURITY DEFINER;

CREATE FUNCTION pg_rehearsal.after_ddl() RETURNS event_trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog AS $$
DECLARE
  relation oid;
BEGIN
  FOREACH relation IN ARRAY ARRAY(SELECT pg_rehearsal.touched_tables()) LOOP
    PERFORM pg_rehearsal.check_indexes(relation);
    PERFORM pg_rehearsal.watch_numbers(oid) FROM pg_class WHERE oid = relation AND relkind = 'r';
  END LOOP;
END $$;

CREATE EVENT TRIGGER rehearsal ON ddl_command_end WHEN TAG IN ('CREATE TABLE', 'ALTER TABLE', 'CREATE INDEX')
EXECUTE FUNCTION pg_rehearsal.after_ddl();
ALTER EVENT TRIGGER rehearsal ENABLE ALWAYS;
