package io.copysync.source.postgres;

import io.copysync.NeedsAttentionException;
import io.copysync.event.Finding;
import io.copysync.event.TableName;
import io.copysync.postgres.Sql;
import io.copysync.source.postgres.slot.LogPositions;
import io.copysync.source.postgres.slot.Publication;
import io.copysync.source.postgres.slot.Slot;
import io.copysync.source.postgres.slot.SlotFailover;
import io.copysync.source.postgres.slot.SlotRetention;
import io.copysync.source.postgres.slot.StandbySource;
import io.copysync.source.postgres.slot.SynchronousStandbys;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/** Checks a PostgreSQL source's settings, privileges, slots and publication. It changes nothing. */
final class ReadinessCheck {
    private final Connection connection;
    private final Slot slot;
    private final Publication publication;
    private final Predicate<TableName> included;

    ReadinessCheck(Connection connection, Slot slot, Publication publication, Predicate<TableName> included) {
        this.connection = connection;
        this.slot = slot;
        this.publication = publication;
        this.included = included;
    }

    /** @param claimed whether the target records that this sync owns what bears its name in the source */
    List<Finding> check(boolean claimed) throws SQLException {
        List<Finding> findings = new ArrayList<>();
        checkServer(findings);
        SynchronousStandbys.check(connection).ifPresent(findings::add);
        checkSlot(claimed, findings);
        boolean standby = LogPositions.isStandby(connection);
        findings.addAll(
                standby ? StandbySource.check(connection, slot, publication) : SlotFailover.check(connection, slot));
        if (!standby || !publication.own()) {
            findings.addAll(publication.check(connection, included, claimed));
        }
        return findings;
    }

    /** Stops a running sync on whatever would keep it from starting. */
    void require() throws SQLException {
        Finding.refuse(check(true), NeedsAttentionException::new);
    }

    void requirePublication() throws SQLException {
        Finding.refuse(publication.check(connection, included, true), NeedsAttentionException::new);
    }

    private void checkServer(List<Finding> findings) throws SQLException {
        String level = Sql.text(connection, "SHOW wal_level");
        if (!level.equals("logical")) {
            findings.add(Finding.problem(
                    "The source has wal_level = " + level + ", so its log cannot be decoded.",
                    "Run on the source, and restart it:  ALTER SYSTEM SET wal_level = logical;"));
        }
        // Amazon RDS grants the right through a role of its own.
        if (!Sql.exists(connection, """
                SELECT 1 FROM pg_roles WHERE (rolname = current_user AND (rolsuper OR rolreplication))
                  OR (rolname = 'rds_replication' AND pg_has_role(oid, 'MEMBER'))""")) {
            String role = Sql.text(connection, "SELECT quote_ident(current_user)");
            findings.add(Finding.problem(
                    "The source's role " + role + " may not read the log.",
                    "Run on the source:  ALTER ROLE " + role + " REPLICATION;"));
        }
        if (Sql.text(connection, "SHOW max_slot_wal_keep_size").equals("-1")) {
            findings.add(
                    Finding.warning(
                            "Nothing caps the log that the slot retains, so a stopped sync can fill the source's disk.",
                            "Run on the source, with a size that fits:  ALTER SYSTEM SET max_slot_wal_keep_size = '50GB'; SELECT pg_reload_conf();"));
        }
    }

    private void checkSlot(boolean claimed, List<Finding> findings) throws SQLException {
        boolean exists = slot.exists(connection);
        if (exists && !claimed) {
            findings.add(Finding.problem(
                    "The source has a slot " + slot.name() + " that this sync did not make, so it is someone else's.",
                    "Give this sync another name:  --set name=NAME"));
        } else if (!exists
                && Sql.exists(
                        connection,
                        "SELECT 1 FROM pg_replication_slots HAVING count(*) + 2 > current_setting('max_replication_slots')::int")) {
            findings.add(Finding.problem(
                    "The source lacks two free replication slots: one for the stream, and one while rows are copied.",
                    "Drop unused slots, or raise max_replication_slots and restart the source."));
        }
        SlotRetention.check(connection, slot).ifPresent(findings::add);
        SlotRetention.checkIdleTimeout(connection).ifPresent(findings::add);
    }
}
