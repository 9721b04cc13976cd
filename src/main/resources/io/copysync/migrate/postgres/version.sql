-- A sum that changes with every committed change to the schema, and with no change to rows or temporary tables.
WITH relation AS (SELECT * FROM pg_class WHERE oid >= 16384 AND relpersistence <> 't' AND relkind <> 't' AND relname !~ '^pg_toast')
SELECT concat(count(*), '/', sum(hashtext(stamp))) FROM (
  SELECT concat(oid, relname, relnamespace, relowner, relpersistence, relacl, reloptions, relreplident, relrowsecurity,
    relforcerowsecurity, relispartition, relam, (SELECT t.reloptions FROM pg_class t WHERE t.oid = relation.reltoastrelid)) FROM relation
  UNION ALL SELECT a.xmin::text FROM pg_attribute a JOIN relation r ON r.oid = a.attrelid WHERE a.attnum > 0
  UNION ALL SELECT d.xmin::text FROM pg_attrdef d JOIN relation r ON r.oid = d.adrelid
  UNION ALL SELECT concat(i.indexrelid, i.indisvalid, i.indisreplident, i.indisclustered) FROM pg_index i JOIN relation r ON r.oid = i.indrelid
  UNION ALL SELECT s.xmin::text FROM pg_sequence s JOIN relation r ON r.oid = s.seqrelid
  UNION ALL SELECT t.xmin::text FROM pg_trigger t JOIN relation r ON r.oid = t.tgrelid
  UNION ALL SELECT w.xmin::text FROM pg_rewrite w JOIN relation r ON r.oid = w.ev_class
  UNION ALL SELECT concat(h.inhrelid, h.inhparent) FROM pg_inherits h JOIN relation r ON r.oid = h.inhrelid
  UNION ALL SELECT o.stamp FROM (
      SELECT xmin::text, oid FROM pg_namespace
      UNION ALL SELECT xmin::text, connamespace FROM pg_constraint
      UNION ALL SELECT xmin::text, typnamespace FROM pg_type WHERE oid >= 16384
      UNION ALL SELECT xmin::text, pronamespace FROM pg_proc WHERE oid >= 16384
      UNION ALL SELECT xmin::text, collnamespace FROM pg_collation WHERE oid >= 16384
      UNION ALL SELECT xmin::text, oprnamespace FROM pg_operator WHERE oid >= 16384
      UNION ALL SELECT xmin::text, opcnamespace FROM pg_opclass WHERE oid >= 16384) o (stamp, schema)
    JOIN pg_namespace n ON n.oid = o.schema WHERE n.nspname !~ '^pg_'
  UNION ALL SELECT d.xmin::text FROM pg_depend d JOIN relation r ON r.relkind = 'S' AND d.classid = 'pg_class'::regclass AND d.objid = r.oid
  UNION ALL SELECT xmin::text FROM pg_enum
  UNION ALL SELECT xmin::text FROM pg_foreign_table
  UNION ALL SELECT xmin::text FROM pg_foreign_data_wrapper
  UNION ALL SELECT xmin::text FROM pg_seclabel
  UNION ALL SELECT concat(umid, umoptions) FROM pg_user_mappings
  UNION ALL SELECT xmin::text FROM pg_ts_config WHERE oid >= 16384
  UNION ALL SELECT xmin::text FROM pg_ts_dict WHERE oid >= 16384
  UNION ALL SELECT xmin::text FROM pg_opfamily WHERE oid >= 16384
  UNION ALL SELECT xmin::text FROM pg_amop WHERE oid >= 16384
  UNION ALL SELECT xmin::text FROM pg_amproc WHERE oid >= 16384
  UNION ALL SELECT xmin::text FROM pg_conversion WHERE oid >= 16384
  UNION ALL SELECT xmin::text FROM pg_language WHERE oid >= 16384
  UNION ALL SELECT xmin::text FROM pg_transform WHERE oid >= 16384
  UNION ALL SELECT xmin::text FROM pg_extension
  UNION ALL SELECT xmin::text FROM pg_policy
  UNION ALL SELECT xmin::text FROM pg_statistic_ext
  UNION ALL SELECT xmin::text FROM pg_event_trigger
  UNION ALL SELECT xmin::text FROM pg_default_acl
  UNION ALL SELECT xmin::text FROM pg_foreign_server
  UNION ALL SELECT xmin::text FROM pg_publication
  UNION ALL SELECT xmin::text FROM pg_publication_rel
  UNION ALL SELECT xmin::text FROM pg_cast WHERE oid >= 16384
  UNION ALL SELECT xmin::text FROM pg_ts_config_map WHERE mapcfg >= 16384
  UNION ALL SELECT xmin::text FROM pg_description WHERE objoid >= 16384 AND classoid <> 'pg_largeobject'::regclass
) stamps (stamp)
