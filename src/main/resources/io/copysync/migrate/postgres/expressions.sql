-- Lists each text that a server prints from a parse tree. Its wording depends on the version, and on how often it was parsed.
-- The statement "probe" makes a server parse the text, and the query "print" then prints it again.
WITH expression (classid, objid, place, text, tables) AS (
  SELECT tableoid, oid, 0, pg_get_expr(adbin, adrelid), adrelid::regclass::text FROM pg_attrdef
  UNION ALL SELECT tableoid, oid, 0, pg_get_expr(conbin, conrelid),
      CASE conrelid WHEN 0 THEN format('(SELECT NULL::%s) AS d (value)', contypid::regtype) ELSE conrelid::regclass::text END
    FROM pg_constraint WHERE contype = 'c' AND oid >= 16384
  UNION ALL SELECT tableoid, oid, 0, pg_get_expr(typdefaultbin, 0), '(SELECT) AS d' FROM pg_type WHERE typdefaultbin IS NOT NULL
  UNION ALL SELECT 'pg_class'::regclass, indexrelid, 0, pg_get_expr(indpred, indrelid), indrelid::regclass::text
    FROM pg_index WHERE indpred IS NOT NULL
  UNION ALL SELECT 'pg_class'::regclass, indexrelid, k, pg_get_indexdef(indexrelid, k, false), indrelid::regclass::text
    FROM pg_index, generate_series(1, indnkeyatts) k WHERE indkey[k - 1] = 0
  UNION ALL SELECT 'pg_class'::regclass, partrelid, 0, pg_get_expr(partexprs, partrelid), partrelid::regclass::text FROM pg_partitioned_table
  UNION ALL SELECT tableoid, oid, 0, pg_get_expr(polqual, polrelid), polrelid::regclass::text FROM pg_policy
  UNION ALL SELECT tableoid, oid, 1, pg_get_expr(polwithcheck, polrelid), polrelid::regclass::text FROM pg_policy
  UNION ALL SELECT tableoid, oid, 0, substring(pg_get_triggerdef(oid) FROM ' WHEN \((.*)\) EXECUTE FUNCTION '),
      format('%s AS old, %1$s AS new', tgrelid::regclass)
    FROM pg_trigger WHERE tgqual IS NOT NULL
  -- The inner query takes the column from the outer one where the catalog is too old to have it.
  UNION ALL SELECT tableoid, oid, 0,
      (SELECT (SELECT pg_get_expr(prqual, prrelid) FROM (SELECT m.*) own) FROM (VALUES (NULL::pg_node_tree)) older (prqual)), prrelid::regclass::text
    FROM pg_publication_rel m
), printed (classid, objid, place, text, probe, print) AS (
  -- A default is printed without the cast to its column's type, which decides how a ROW's fields are read.
  SELECT classid, objid, place, text, format('CREATE TEMP VIEW copysync_probe AS SELECT ROW(%s) IS NULL FROM %s',
      coalesce((SELECT format('CAST((%s) AS %s)', text, format_type(atttypid, -1)) FROM pg_attrdef d
        JOIN pg_attribute ON attrelid = adrelid AND attnum = adnum WHERE d.tableoid = classid AND d.oid = objid), text), tables), NULL
    FROM expression
  UNION ALL SELECT tableoid, oid, 0, text, 'CREATE TEMP VIEW copysync_probe AS ' || text, NULL
    FROM (SELECT tableoid, oid, rtrim(pg_get_viewdef(oid), ';') FROM pg_class
      WHERE relkind IN ('v', 'm') AND oid >= 16384 AND relpersistence <> 't') v (tableoid, oid, text)
  UNION ALL SELECT tableoid, oid, 0, pg_get_ruledef(oid), 'CREATE OR REPLACE' || substr(pg_get_ruledef(oid), 7),
      format('SELECT pg_get_ruledef(oid) FROM pg_rewrite WHERE ev_class = %L::regclass AND rulename = %L', ev_class::regclass, rulename)
    FROM pg_rewrite WHERE rulename <> '_RETURN' AND oid >= 16384
  UNION ALL SELECT tableoid, oid, 0, substring(pg_get_functiondef(oid) FROM '\n((?:BEGIN ATOMIC|RETURN ).*)\n$'), pg_get_functiondef(oid),
      format('SELECT pg_get_functiondef(%L::regprocedure)', oid::regprocedure)
    FROM pg_proc WHERE prosrc = '' AND prokind <> 'a' AND oid >= 16384
  -- From version 16 on, a server respells the ICU locale that it is given. Its column has had three names.
  UNION ALL SELECT c.tableoid, c.oid, 0, text, format('CREATE COLLATION pg_temp.copysync_probe (provider = icu, %s)', text),
      'SELECT (to_jsonb(c) - ''oid'' - ''collnamespace'')::text FROM pg_collation c WHERE collnamespace = pg_my_temp_schema()'
    FROM pg_collation c, to_jsonb(c) AS j,
      format('locale = %L', coalesce(j ->> 'colllocale', j ->> 'colliculocale', j ->> 'collcollate')) AS text
    WHERE collprovider = 'i' AND c.oid >= 16384
)
SELECT concat_ws(' ', o.type, o.identity, place), text, probe, coalesce(print, 'SELECT pg_get_viewdef(''pg_temp.copysync_probe''::regclass)')
FROM printed, pg_identify_object(classid, objid, 0) o WHERE text IS NOT NULL
