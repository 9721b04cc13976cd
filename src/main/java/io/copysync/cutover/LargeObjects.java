package io.copysync.cutover;

import io.copysync.NeedsAttentionException;
import io.copysync.config.MigrationKeys;
import io.copysync.config.PrivacyKeys;
import io.copysync.config.Settings;
import io.copysync.cutover.gate.CutoverState;
import io.copysync.pipeline.Quantities;
import io.copysync.postgres.Sql;
import io.copysync.target.TargetSession;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** A PostgreSQL source's large objects, under their own OIDs, with owners, grants and comments. */
final class LargeObjects implements Unlogged {
    private static final String NAME = "the large objects";
    private static final int PIECE_BYTES = 1 << 20;
    private static final int PIECES_PER_FETCH = 16;

    /** Removing a large object takes a lock until the commit, and a server has only so many. */
    private static final int PER_TRANSACTION = 500;

    private static final String OBJECTS = """
            SELECT oid, lo_get(oid, 0, %d) AS start, pg_get_userbyid(lomowner) AS owner, obj_description(oid, 'pg_largeobject') AS comment,
              ARRAY(SELECT format('GRANT %%s ON LARGE OBJECT %%s TO %%s%%s', privilege_type, oid,
                  CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END, CASE WHEN is_grantable THEN ' WITH GRANT OPTION' END)
                FROM aclexplode(lomacl) WHERE grantee <> lomowner) AS grants
            FROM pg_largeobject_metadata""".formatted(PIECE_BYTES);

    /** Digests the chosen objects piece by piece, since one value holds at most 1 GB. */
    private static final String DIGEST = """
            WITH RECURSIVE piece (oid, start, size, digest) AS (
              SELECT oid, 0::bigint, length(bytes), md5(bytes) FROM pg_largeobject_metadata, lo_get(oid, 0, %1$d) bytes WHERE %%s
              UNION ALL SELECT oid, start + size, length(bytes), md5(bytes)
              FROM (SELECT * FROM piece WHERE size = %1$d) full_piece, lo_get(oid, start + size, size) bytes)
            SELECT sum(hashtextextended(concat_ws(' ', oid, start, digest), 0)) FROM piece""".formatted(PIECE_BYTES);

    private static final String CREATE = """
            SELECT lo_from_bytea(id, content) FROM (VALUES (?::oid, ?::bytea)) new (id, content)
            WHERE coalesce((SELECT lo_unlink(oid) FROM pg_largeobject_metadata WHERE oid = id), 1) = 1""";

    private final Connection source;
    private final TargetSession target;
    private final boolean withOwners;

    LargeObjects(Connection source, TargetSession target, boolean withOwners) {
        this.source = source;
        this.target = target;
        this.withOwners = withOwners;
    }

    /** Only a superuser may read the pages' own stamps. Any other role has to read the contents. */
    @Override
    public Map<String, String> stamps() throws SQLException {
        if (areWithheld()) {
            return Map.of();
        }
        String contents = Sql.exists(source, "SELECT 1 WHERE has_table_privilege('pg_largeobject', 'SELECT')")
                ? "SELECT concat(count(*), '/', sum(xmin::text::bigint)) FROM pg_largeobject"
                : DIGEST.formatted("true");
        return Map.of(
                NAME,
                Sql.text(
                        source,
                        "SELECT concat(count(*), '/', sum(xmin::text::bigint), '/', (" + contents
                                + ")) FROM pg_largeobject_metadata"));
    }

    @Override
    public String summary() throws SQLException {
        int count = areWithheld() ? 0 : oids(source).size();
        return count == 0 ? "" : Quantities.count(count, "large object");
    }

    @Override
    public List<String> leftBehind() throws SQLException {
        if (!targetHasThem() && !oids(source).isEmpty()) {
            return List.of("Large objects are not carried, since the target's engine has none.");
        }
        return areWithheld() && !oids(source).isEmpty()
                ? List.of(
                        "Large objects are not carried, since some may belong to rows or columns that a mask, a filter or an"
                                + " exclusion keeps from the target. Copy those that are needed yourself.")
                : List.of();
    }

    @Override
    public void carry() throws SQLException {
        Set<Long> wanted = oids(source);
        if (wanted.isEmpty() || areWithheld()) {
            return;
        }
        CutoverState state = new CutoverState(target);
        if (!state.owns(NAME)) {
            refuseOthers(wanted);
            state.claim(NAME);
        }
        source.setAutoCommit(false);
        try (Statement query = source.createStatement()) {
            query.setFetchSize(PIECES_PER_FETCH);
            try (ResultSet object = query.executeQuery(OBJECTS)) {
                for (int count = 1; object.next(); count++) {
                    copy(object);
                    if (count % PER_TRANSACTION == 0) {
                        target.commit();
                    }
                }
            }
        } finally {
            source.setAutoCommit(true);
        }
    }

    @Override
    public void rehearse() throws SQLException {
        if (!areWithheld() && !new CutoverState(target).owns(NAME)) {
            refuseOthers(oids(source));
        }
    }

    /** Nothing tells which row a large object belongs to, so a rule that hides any value hides them all. */
    private boolean areWithheld() {
        Settings settings = target.settings();
        boolean wholeSchema = settings.get(MigrationKeys.OBJECTS) == MigrationKeys.TargetObjects.ALL;
        return !targetHasThem()
                || (wholeSchema ? PrivacyKeys.hideValues(settings) : PrivacyKeys.hideAnything(settings));
    }

    private boolean targetHasThem() {
        return Set.of("postgresql", "zedstore").contains(target.dialect().name());
    }

    /** An empty one is what {@code pg_restore --section=pre-data} leaves, and may be filled. */
    private void refuseOthers(Set<Long> wanted) throws SQLException {
        for (long oid : oids(target.connection())) {
            String digest = DIGEST.formatted("oid = ?::oid");
            if (wanted.contains(oid)
                    && Sql.exists(target.connection(), "SELECT 1 WHERE lo_get(?::oid, 0, 1) <> ''", oid)
                    && !Sql.text(source, digest, oid).equals(Sql.text(target.connection(), digest, oid))) {
                throw new NeedsAttentionException(
                        ("The target has a large object %d of its own, and the source has another of that number."
                                        + "\nIf the target's is not needed, run on the target:  SELECT lo_unlink(%1$d);")
                                .formatted(oid));
            }
        }
    }

    private void copy(ResultSet object) throws SQLException {
        long oid = object.getLong("oid");
        byte[] piece = object.getBytes("start");
        Sql.exists(target.connection(), CREATE, oid, piece);
        for (long offset = PIECE_BYTES; piece.length == PIECE_BYTES; offset += PIECE_BYTES) {
            piece = Sql.list(source, "SELECT lo_get(?::oid, ?, ?)", row -> row.getBytes(1), oid, offset, PIECE_BYTES)
                    .get(0);
            Sql.exists(target.connection(), "SELECT lo_put(?::oid, ?, ?)", oid, offset, piece);
        }
        List<String> statements = new ArrayList<>();
        if (object.getString("comment") != null) {
            statements.add("COMMENT ON LARGE OBJECT " + oid + " IS " + Sql.literal(object.getString("comment")));
        }
        if (withOwners) {
            statements.add("ALTER LARGE OBJECT " + oid + " OWNER TO " + Sql.quote(object.getString("owner")));
            statements.addAll(Sql.texts(object, "grants"));
        }
        if (!statements.isEmpty()) {
            target.execute(String.join("; ", statements));
        }
    }

    private static Set<Long> oids(Connection connection) throws SQLException {
        return Set.copyOf(Sql.list(connection, "SELECT oid FROM pg_largeobject_metadata", row -> row.getLong(1)));
    }
}
