package io.copysync.source.postgres.slot;

import io.copysync.config.Keys;
import io.copysync.config.Settings;
import io.copysync.postgres.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Optional;

/**
 * A comment by which a sync knows its own publication without asking the target. The name proves nothing, since a user
 * or a sync into another target may have chosen it too. So the comment has a digest of the target's address, and of the
 * server and the OID of the publication, which a restored dump does not keep.
 *
 * @param name that of the sync, its slot and its publication
 */
public record PublicationMark(String name, String target) {
    /** The number is the version of the format. A comment of any other version counts as none. */
    private static final String PUBLICATION = """
            FROM pg_publication p, pg_control_system(), obj_description(p.oid, 'pg_publication') AS found,
              concat('copysync 1 ', encode(sha256(convert_to(concat_ws(' ', system_identifier, p.oid, pubname, ?::text), 'UTF8')), 'hex')) AS mark
            WHERE pubname = ?
            """;

    private static final String MISSING = "SELECT format('COMMENT ON PUBLICATION %I IS %L', pubname, mark) "
            + PUBLICATION
            + "AND found IS DISTINCT FROM mark AND pg_has_role(pubowner, 'USAGE') AND NOT pg_is_in_recovery()";
    private static final String PRESENT = "SELECT 1 " + PUBLICATION + """
            AND found = mark AND EXISTS (
              SELECT 1 FROM pg_replication_slots WHERE slot_name = pubname AND database = current_database())""";

    /** Empty if the publication is the user's, or if the settings do not tell where the target is. */
    public static Optional<PublicationMark> of(Settings settings) {
        Publication publication = Publication.of(settings);
        return settings.find(Keys.TARGET_URL)
                .filter(url -> publication.own())
                .map(url -> new PublicationMark(publication.name(), url.hosts() + "/" + url.database()));
    }

    /** The caller must know from the target that the publication is this sync's. */
    public void put(Connection connection) throws SQLException {
        for (String statement : Sql.strings(connection, MISSING, target, name)) {
            Sql.execute(connection, statement);
        }
    }

    /** Whether this database has the sync's slot, and a publication with this mark. */
    public boolean isPresent(Connection connection) throws SQLException {
        return Sql.exists(connection, PRESENT, target, name);
    }
}
