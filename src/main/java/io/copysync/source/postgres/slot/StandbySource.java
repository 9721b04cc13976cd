package io.copysync.source.postgres.slot;

import io.copysync.TransientException;
import io.copysync.event.Finding;
import io.copysync.postgres.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.slf4j.LoggerFactory;

/** What is different when the source is a standby, which can decode its log from PostgreSQL 16 on but cannot write. */
public final class StandbySource {
    private static final int FIRST_VERSION = 16;
    private static final String USE_PRIMARY =
            "If the URL has several hosts, add target_session_attrs=primary to reach the primary.";
    private static final String WAITS = "The source is a standby, where a new slot or copy waits until the primary logs"
            + " its running transactions. A quiet primary may never do that by itself.";
    private static final String NUDGE = "If it waits, run on the primary:  SELECT pg_log_standby_snapshot();";

    private StandbySource() {}

    /** Throws a {@link TransientException} if the standby only keeps a copy of the slot, as during a failover. */
    public static List<Finding> check(Connection connection, Slot slot, Publication publication) throws SQLException {
        if (Sql.exists(
                connection,
                "SELECT 1 FROM pg_replication_slots s WHERE slot_name = ? AND to_jsonb(s) ->> 'synced' = 'true'",
                slot.name())) {
            throw new TransientException("The source is a standby, whose copy of the slot " + slot.name()
                    + " can be read only after a promotion.\n" + USE_PRIMARY);
        }
        if (connection.getMetaData().getDatabaseMajorVersion() < FIRST_VERSION) {
            return List.of(Finding.problem(
                    "The source is a standby, which can decode its log only from PostgreSQL 16 on.",
                    "Put the primary in source.url. " + USE_PRIMARY));
        }
        List<Finding> findings = new ArrayList<>();
        if (publication.own()) {
            findings.add(Finding.problem(
                    "The source is a standby, where the sync cannot keep a publication of its own.",
                    "Create a publication on the primary and name it:  --set source.publication=NAME\nOr put the primary"
                            + " in source.url. " + USE_PRIMARY));
        }
        if (Sql.exists(connection, """
                SELECT 1 WHERE NOT current_setting('hot_standby_feedback')::bool OR current_setting('primary_slot_name') = ''""")) {
            findings.add(Finding.warning(
                    "The source is a standby that does not hold back the primary's vacuum, which can invalidate the slot.",
                    "On the standby, set hot_standby_feedback = on and primary_slot_name."));
        }
        if (!slot.exists(connection)) {
            findings.add(Finding.warning(WAITS, NUDGE));
        }
        return findings;
    }

    /** Says why creating a slot may take long, so that the wait is not a silent one. */
    public static void announceWait() {
        LoggerFactory.getLogger(StandbySource.class).info("{} {}", WAITS, NUDGE);
    }
}
