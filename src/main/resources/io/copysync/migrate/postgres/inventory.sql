-- Lists a database's objects, with one row for each. The same query runs on the source and on the target.
-- A row with a kind carries its own DDL, since pg_dump folds such objects into CREATE TABLE.
WITH relation AS (
  SELECT c.*, c.oid::regclass::text AS quoted, n.nspname || '.' || c.relname AS name, rn.nspname AS root_schema, r.relname AS root_name,
    CASE c.relkind WHEN 'v' THEN 'view' WHEN 'm' THEN 'materialized view' WHEN 'S' THEN 'sequence' WHEN 'f' THEN 'foreign table'
      WHEN 'i' THEN 'index' WHEN 'I' THEN 'index' ELSE 'table' END AS type
  FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
  JOIN pg_class r ON r.oid = coalesce(CASE WHEN c.relispartition THEN pg_partition_root(c.oid)::oid END, c.oid)
  JOIN pg_namespace rn ON rn.oid = r.relnamespace
  WHERE c.oid >= 16384 AND c.relpersistence <> 't' AND c.relkind NOT IN ('c', 't') AND n.nspname NOT IN ('pg_toast', 'copysync')
), attribute AS (
  SELECT a.*, r.name || '.' || a.attname AS name, r.relkind, r.quoted,
    format('ALTER TABLE %s ALTER COLUMN %I ', r.quoted, a.attname) AS alter_tree,
    format('ALTER TABLE ONLY %s ALTER COLUMN %I ', r.quoted, a.attname) AS alter_only,
    format_type(a.atttypid, a.atttypmod) AS type, t.typstorage, pg_get_expr(d.adbin, d.adrelid) AS expression, d.oid AS default_oid,
    CASE WHEN a.attcollation <> t.typcollation THEN ' COLLATE ' || a.attcollation::regcollation ELSE '' END AS collated,
    -- The inner query takes the column from the outer one where the catalog is too old to have it.
    (SELECT (SELECT attcompression::text FROM (SELECT a.*) own) FROM (VALUES ('')) older (attcompression)) AS compression
  FROM relation r JOIN pg_attribute a ON a.attrelid = r.oid AND a.attnum > 0 AND NOT a.attisdropped
  JOIN pg_type t ON t.oid = a.atttypid LEFT JOIN pg_attrdef d ON d.adrelid = a.attrelid AND d.adnum = a.attnum
  WHERE r.relkind IN ('r', 'p', 'f', 'v')
), other (classid, objid, definition, owner) AS (
  SELECT tableoid, oid, 'schema', nspowner FROM pg_namespace WHERE nspname !~ '^pg_'
  UNION ALL SELECT tableoid, oid, md5(concat(prosrc, provolatile, prosecdef, proconfig)), NULL FROM pg_proc
  -- The first line of a type's definition has what no statement can alter.
  UNION ALL SELECT t.tableoid, t.oid, concat(t.typtype,
      CASE t.typtype
        WHEN 'd' THEN concat(format_type(t.typbasetype, t.typtypmod), ' ', (SELECT collname FROM pg_collation WHERE oid = t.typcollation),
          chr(10), t.typnotnull, pg_get_expr(t.typdefaultbin, 0))
        WHEN 'r' THEN (SELECT format_type(rngsubtype, NULL) FROM pg_range WHERE rngtypid = t.oid)
        WHEN 'e' THEN chr(10) END,
      (SELECT array_agg(enumlabel ORDER BY enumsortorder) FROM pg_enum WHERE enumtypid = t.oid),
      (SELECT array_agg(concat_ws(' ', attname, format_type(atttypid, atttypmod), collname) ORDER BY attnum)
        FROM pg_attribute LEFT JOIN pg_collation k ON k.oid = attcollation
        WHERE attrelid = t.typrelid AND NOT attisdropped)), t.typowner
    FROM pg_type t WHERE t.oid >= 16384 AND t.typname !~ '^_' AND NOT EXISTS (SELECT 1 FROM pg_class WHERE oid = t.typrelid AND relkind <> 'c')
  UNION ALL SELECT t.tableoid, t.oid, '', NULL FROM pg_type t WHERE t.typname ~ '^_' AND t.typcategory <> 'A' AND t.typrelid = 0
  UNION ALL SELECT tableoid, oid, extnamespace::regnamespace::text, NULL FROM pg_extension
  UNION ALL SELECT tableoid, oid, concat(polcmd, polpermissive, polroles::regrole[], pg_get_expr(polqual, polrelid), pg_get_expr(polwithcheck, polrelid)), NULL FROM pg_policy
  UNION ALL SELECT tableoid, oid, concat(pg_get_ruledef(oid), ev_enabled), NULL FROM pg_rewrite WHERE rulename <> '_RETURN' AND oid >= 16384
  UNION ALL SELECT tableoid, oid, '', NULL FROM pg_collation
  UNION ALL SELECT tableoid, oid, '', NULL FROM pg_cast
  UNION ALL SELECT tableoid, oid, '', NULL FROM pg_conversion
  UNION ALL SELECT tableoid, oid, '', NULL FROM pg_operator
  UNION ALL SELECT tableoid, oid, '', NULL FROM pg_opclass
  UNION ALL SELECT tableoid, oid, '', NULL FROM pg_opfamily
  UNION ALL SELECT tableoid, oid, '', NULL FROM pg_am
  UNION ALL SELECT tableoid, oid, '', NULL FROM pg_language
  UNION ALL SELECT tableoid, oid, '', NULL FROM pg_transform
  UNION ALL SELECT tableoid, oid, '', NULL FROM pg_ts_config
  UNION ALL SELECT tableoid, oid, '', NULL FROM pg_ts_dict
  UNION ALL SELECT tableoid, oid, '', NULL FROM pg_ts_parser
  UNION ALL SELECT tableoid, oid, '', NULL FROM pg_ts_template
  UNION ALL SELECT tableoid, oid, '', NULL FROM pg_statistic_ext
  UNION ALL SELECT tableoid, oid, '', NULL FROM pg_event_trigger
  UNION ALL SELECT tableoid, oid, '', NULL FROM pg_foreign_data_wrapper
  UNION ALL SELECT tableoid, oid, '', NULL FROM pg_foreign_server
  UNION ALL SELECT 'pg_user_mapping'::regclass, umid, '', NULL FROM pg_user_mappings
  UNION ALL SELECT tableoid, oid, '', NULL FROM pg_publication
), named AS (
  SELECT o.*, i.type || ' ' || i.identity AS id,
    CASE i.type WHEN 'statistics object' THEN 'STATISTICS' WHEN 'composite type' THEN 'TYPE'
      WHEN 'foreign-data wrapper' THEN 'FOREIGN DATA WRAPPER' WHEN 'user mapping' THEN 'USER MAPPING FOR' ELSE upper(i.type) END
      || ' ' || CASE i.type WHEN 'user mapping' THEN replace(i.identity, ' on server ', ' SERVER ') ELSE i.identity END AS sql
  FROM other o, pg_identify_object(o.classid, o.objid, 0) i WHERE o.objid >= 16384 OR o.objid = 2200 AND o.definition = 'schema'
), item (classid, objid, subid, id, relid, definition, kind, "create", "drop", "alter") AS (
  SELECT classid, objid, 0, id, NULL::oid, definition, NULL, NULL, 'DROP ' || sql, CASE t.typtype
      WHEN 'd' THEN format('ALTER DOMAIN %s %s; ALTER DOMAIN %1$s %3$s NOT NULL', t.oid::regtype,
        coalesce('SET DEFAULT ' || pg_get_expr(t.typdefaultbin, 0), 'DROP DEFAULT'), CASE WHEN t.typnotnull THEN 'SET' ELSE 'DROP' END)
      WHEN 'e' THEN (SELECT string_agg(concat('ALTER ', sql, ' ADD VALUE IF NOT EXISTS ', label, ' BEFORE ' || next), '; ' ORDER BY enumsortorder DESC)
        FROM (SELECT enumsortorder, quote_literal(enumlabel), lead(quote_literal(enumlabel)) OVER (ORDER BY enumsortorder)
          FROM pg_enum WHERE enumtypid = t.oid) e (enumsortorder, label, next))
      ELSE CASE WHEN classid = 'pg_extension'::regclass THEN format('ALTER %s SET SCHEMA %s', sql, definition) END END
  FROM named LEFT JOIN pg_type t ON classid = t.tableoid AND objid = t.oid

  UNION ALL SELECT 'pg_class'::regclass, oid, 0, type || ' ' || name, oid,
    CASE WHEN relkind IN ('v', 'm') THEN pg_get_viewdef(oid) WHEN relkind = 'p' THEN pg_get_partkeydef(oid) || ARRAY(
      SELECT format_type(atttypid, atttypmod) FROM pg_partitioned_table, unnest(partattrs::int2[]) WITH ORDINALITY k (number, place), pg_attribute
      WHERE partrelid = relation.oid AND attrelid = partrelid AND attnum = number ORDER BY place)::text ELSE '' END,
    NULL, NULL, 'DROP ' || type || ' ' || quoted, NULL
  FROM relation WHERE relkind IN ('r', 'p', 'f', 'v', 'm')

  UNION ALL SELECT 'pg_class'::regclass, r.oid, 0, coalesce('identity of ' || a.name, 'sequence ' || r.name), coalesce(a.attrelid, s.owner),
    concat(a.attidentity, r.name, o.options), NULL, NULL, coalesce(a.alter_tree || 'DROP IDENTITY', 'DROP SEQUENCE ' || r.quoted),
    CASE WHEN a.atttypid IS DISTINCT FROM s.seqtypid THEN 'ALTER SEQUENCE ' || r.quoted || o.options || ' RESTART' END
  FROM relation r JOIN (SELECT s.*, d.refobjid AS owner FROM pg_sequence s LEFT JOIN pg_depend d
    ON d.classid = 'pg_class'::regclass AND d.objid = seqrelid AND d.refclassid = d.classid AND d.deptype = 'a') s ON s.seqrelid = r.oid
  CROSS JOIN format(' AS %s INCREMENT %s MINVALUE %s MAXVALUE %s START %s CACHE %s %sCYCLE', s.seqtypid::regtype, s.seqincrement,
    s.seqmin, s.seqmax, s.seqstart, s.seqcache, CASE WHEN NOT s.seqcycle THEN 'NO ' END) o (options)
  LEFT JOIN pg_depend d ON d.classid = 'pg_class'::regclass AND d.objid = r.oid AND d.deptype = 'i'
  LEFT JOIN attribute a ON a.attrelid = d.refobjid AND a.attnum = d.refobjsubid

  UNION ALL SELECT 'pg_class'::regclass, r.oid, 0, 'index ' || r.name, i.indrelid,
    concat(pg_get_indexdef(r.oid), CASE WHEN NOT i.indisvalid AND r.relkind = 'i' THEN ' INVALID' END), NULL, NULL, 'DROP INDEX ' || r.quoted, NULL
  FROM relation r JOIN pg_index i ON i.indexrelid = r.oid

  UNION ALL SELECT 0, 0, 0, 'attachment of index ' || r.name, i.indrelid, h.inhparent::regclass::text, 'PROPERTY',
    format('ALTER INDEX %s ATTACH PARTITION %s', h.inhparent::regclass, r.quoted), '', NULL
  FROM relation r JOIN pg_index i ON i.indexrelid = r.oid JOIN pg_inherits h ON h.inhrelid = r.oid

  UNION ALL SELECT 0, 0, 0, 'partition ' || r.name, r.oid, h.inhparent::regclass || ' ' || pg_get_expr(r.relpartbound, r.oid), NULL, NULL,
    format('DELETE FROM %s; ALTER TABLE %s DETACH PARTITION %1$s', r.quoted, h.inhparent::regclass),
    concat('DELETE FROM ' || nullif(p.partdefid, 0)::regclass || '; ', 'DELETE FROM ', r.quoted, '; ')
  FROM relation r JOIN pg_inherits h ON h.inhrelid = r.oid JOIN pg_partitioned_table p ON p.partrelid = h.inhparent

  UNION ALL SELECT 0, 0, 0, format('inheritance of %s from %s', r.name, h.inhparent::regclass), r.oid, 'inherits', 'PROPERTY',
    format('ALTER TABLE %s INHERIT %s', r.quoted, h.inhparent::regclass),
    format('ALTER TABLE %s NO INHERIT %s', r.quoted, h.inhparent::regclass), NULL
  FROM relation r JOIN pg_inherits h ON h.inhrelid = r.oid WHERE NOT r.relispartition

  UNION ALL SELECT 'pg_class'::regclass, attrelid, attnum, 'column ' || name, attrelid, concat(type, collated, ' ', attgenerated), 'COLUMN',
    format('ALTER TABLE %s ADD COLUMN %I %s%s%s', quoted, attname, type, collated, CASE WHEN attgenerated <> ''
      THEN format(' GENERATED ALWAYS AS (%s) %s', expression, CASE attgenerated WHEN 's' THEN 'STORED' ELSE 'VIRTUAL' END) END),
    format('ALTER TABLE %s DROP COLUMN %I', quoted, attname),
    concat(alter_tree, 'TYPE ', type, collated, CASE WHEN attgenerated = '' THEN format(' USING %I::%s', attname, type) END)
  FROM attribute WHERE relkind <> 'v' AND attinhcount = 0

  UNION ALL SELECT 0, 0, 0, 'NOT NULL of ' || name, attrelid,
    concat('NOT NULL', CASE WHEN k.connoinherit THEN ' NO INHERIT' END, CASE WHEN NOT k.convalidated THEN ' NOT VALID' END), 'NOT_NULL',
    CASE WHEN k.conislocal AND (k.connoinherit OR NOT k.convalidated OR k.conname !~ '_not_null\d*$')
      THEN format('ALTER TABLE %s ADD CONSTRAINT %I %s', quoted, k.conname, pg_get_constraintdef(k.oid)) ELSE alter_tree || 'SET NOT NULL' END,
    alter_tree || 'DROP NOT NULL', NULL
  FROM attribute LEFT JOIN pg_constraint k ON k.contype = 'n' AND k.conrelid = attrelid AND k.conkey[1] = attnum WHERE attnotnull

  UNION ALL SELECT 'pg_attrdef'::regclass, default_oid, 0, 'default of ' || name, attrelid, expression, 'DEFAULT',
    alter_only || 'SET DEFAULT ' || expression, alter_only || 'DROP DEFAULT', NULL
  FROM attribute WHERE attgenerated = '' AND expression IS NOT NULL

  -- An heir or a partition is created with a default wherever its parent has one, so the lack of it needs a statement too.
  UNION ALL SELECT 0, 0, 0, 'default of ' || name, attrelid, 'none', 'DEFAULT', alter_only || 'DROP DEFAULT', '', NULL
  FROM attribute a WHERE attinhcount > 0 AND expression IS NULL AND EXISTS (SELECT 1 FROM pg_inherits
    JOIN pg_attribute p ON p.attrelid = inhparent AND p.attname = a.attname AND p.atthasdef WHERE inhrelid = a.attrelid)

  UNION ALL SELECT 0, 0, 0, p.what || ' of ' || name, attrelid, p.clause, 'PROPERTY', alter_only || p.clause, alter_only || p.undo, NULL
  FROM attribute, LATERAL (VALUES
    ('statistics target', 'SET STATISTICS ' || nullif(attstattarget, -1), 'SET STATISTICS -1'),
    ('storage', 'SET STORAGE ' || ('{PLAIN,EXTERNAL,MAIN,EXTENDED}'::text[])[strpos('pemx', nullif(attstorage, typstorage)::text)],
      'SET STORAGE ' || ('{PLAIN,EXTERNAL,MAIN,EXTENDED}'::text[])[strpos('pemx', typstorage::text)]),
    ('compression', 'SET COMPRESSION ' || CASE compression WHEN 'l' THEN 'lz4' WHEN 'p' THEN 'pglz' END, 'SET COMPRESSION DEFAULT'),
    ('options', 'SET (' || array_to_string(attoptions, ', ') || ')', 'RESET (n_distinct, n_distinct_inherited)')) p (what, clause, undo)
  WHERE p.clause IS NOT NULL AND relkind <> 'v'

  UNION ALL SELECT k.tableoid, k.oid, 0, 'constraint ' || k.conname || ' on ' || coalesce(r.name, 'domain ' || k.contypid::regtype), r.oid, o.definition,
    CASE WHEN k.contype = 'c' AND k.conislocal THEN 'CHECK' END,
    format('%s ADD CONSTRAINT %I %s', o.alters, k.conname, o.definition), format('%s DROP CONSTRAINT %I', o.alters, k.conname), NULL
  FROM pg_constraint k LEFT JOIN relation r ON r.oid = k.conrelid,
    LATERAL (VALUES (pg_get_constraintdef(k.oid), coalesce('ALTER TABLE ' || r.quoted, 'ALTER DOMAIN ' || k.contypid::regtype))) o (definition, alters)
  WHERE k.oid >= 16384 AND (r.oid IS NOT NULL OR k.contypid <> 0)

  UNION ALL SELECT t.tableoid, t.oid, 0, 'trigger ' || t.tgname || ' on ' || r.name, r.oid, concat(pg_get_triggerdef(t.oid), t.tgenabled),
    NULL, NULL, format('DROP TRIGGER %I ON %s', t.tgname, r.quoted), NULL
  FROM pg_trigger t JOIN relation r ON r.oid = t.tgrelid WHERE NOT t.tgisinternal OR t.tgconstraint = 0

  UNION ALL SELECT m.tableoid, m.oid, 0, format('membership of %s in publication %s', r.name, p.pubname), NULL, '', NULL, NULL,
    format('ALTER PUBLICATION %I DROP TABLE ONLY %s', p.pubname, r.quoted), NULL
  FROM pg_publication_rel m JOIN pg_publication p ON p.oid = m.prpubid JOIN relation r ON r.oid = m.prrelid

  UNION ALL SELECT 0, 0, 0, p.what || ' of ' || name, oid, p.clause, p.kind,
    'ALTER TABLE ONLY ' || quoted || ' ' || p.clause, coalesce('ALTER TABLE ONLY ' || quoted || ' ' || p.undo, ''), NULL
  FROM relation r, LATERAL (
    VALUES ('row security', 'ROW_SECURITY', CASE WHEN relrowsecurity THEN 'ENABLE ROW LEVEL SECURITY' END, 'DISABLE ROW LEVEL SECURITY'),
      ('forced row security', 'PROPERTY', CASE WHEN relforcerowsecurity THEN 'FORCE ROW LEVEL SECURITY' END, 'NO FORCE ROW LEVEL SECURITY'),
      ('logging', 'PROPERTY', CASE WHEN relkind = 'r' THEN CASE relpersistence WHEN 'u' THEN 'SET UNLOGGED' ELSE 'SET LOGGED' END END, NULL),
      ('replica identity', 'PROPERTY', 'REPLICA IDENTITY ' || CASE relreplident WHEN 'f' THEN 'FULL' WHEN 'n' THEN 'NOTHING' WHEN 'i'
        THEN 'USING INDEX ' || (SELECT quote_ident(x.relname) FROM pg_index i JOIN pg_class x ON x.oid = i.indexrelid WHERE i.indrelid = r.oid AND i.indisreplident) END,
        'REPLICA IDENTITY DEFAULT'),
      ('clustering', 'PROPERTY', 'CLUSTER ON ' || (SELECT quote_ident(x.relname) FROM pg_index i JOIN pg_class x ON x.oid = i.indexrelid
        WHERE i.indrelid = r.oid AND i.indisclustered), 'SET WITHOUT CLUSTER')
    UNION ALL SELECT 'option toast.' || option_name, 'PROPERTY', format('SET (toast.%I = %L)', option_name, option_value), format('RESET (toast.%I)', option_name)
      FROM pg_class toast, pg_options_to_table(toast.reloptions) WHERE toast.oid = r.reltoastrelid
    UNION ALL SELECT 'option ' || option_name, 'PROPERTY', format('SET (%I = %L)', option_name, option_value), format('RESET (%I)', option_name)
      FROM pg_options_to_table(reloptions)) p (what, kind, clause, undo)
  WHERE p.clause IS NOT NULL AND relkind IN ('r', 'p')
)
SELECT i.classid::oid, i.objid, i.subid, i.id, r.root_schema, r.root_name, r.relkind IN ('r', 'p') AS of_table,
  CASE WHEN i.id <> r.type || ' ' || r.name THEN r.type || ' ' || r.name WHEN i.kind = 'CHECK' THEN 'type ' || k.contypid::regtype END AS parent,
  coalesce(i.definition, '') AS definition, i.kind, i."create", i."drop", i."alter"
FROM item i LEFT JOIN relation r ON r.oid = i.relid LEFT JOIN pg_constraint k ON i.kind = 'CHECK' AND k.oid = i.objid
WHERE i.id IS NOT NULL AND i."drop" IS NOT NULL AND (i.kind IS NULL OR i."create" IS NOT NULL)
UNION ALL
SELECT 0, 0, 0, 'owner of ' || id, NULL, NULL, false, id, owner::regrole::text, 'PROPERTY', format('ALTER %s OWNER TO %s', sql, owner::regrole), '', NULL
FROM (SELECT id, sql, owner FROM named WHERE owner IS NOT NULL AND id IS NOT NULL
  UNION ALL SELECT type || ' ' || name, type || ' ' || quoted, relowner FROM relation WHERE type <> 'index') owned
