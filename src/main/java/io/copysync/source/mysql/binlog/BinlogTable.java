package io.copysync.source.mysql.binlog;

import io.copysync.event.Change;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import io.copysync.source.Intake;
import io.copysync.source.live.Drain;
import io.copysync.source.mysql.catalog.MySqlFingerprint;
import io.copysync.source.mysql.catalog.TableDefinition;
import io.copysync.source.mysql.server.BinlogPosition;
import java.util.HashSet;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A table whose logged rows are read: either it is synced, or its foreign keys cascade to a table that is. */
final class BinlogTable {
    final String id;
    final MySqlFingerprint fingerprint;
    final @Nullable Drain drain;
    private final Table table;
    private boolean hasMissed;
    private final @Nullable BinlogPosition position;
    private final Function<MySqlFingerprint.Era, RowDecoder> prepare;
    private final @Nullable RowDecoder[] readers;

    /**
     * Follows a table.
     *
     * @param id empty if it is not synced
     * @param position only later commits apply to it; null if none does
     * @param table today's shape, as the intake gets it
     */
    BinlogTable(
            String id,
            Table table,
            MySqlFingerprint fingerprint,
            @Nullable BinlogPosition position,
            @Nullable Drain drain,
            Function<MySqlFingerprint.Era, RowDecoder> prepare) {
        this.id = id;
        this.table = table;
        this.drain = drain;
        this.fingerprint = fingerprint;
        this.position = position;
        this.prepare = prepare;
        this.readers = new RowDecoder[fingerprint.eras().size() + 1];
    }

    TableDefinition definition() {
        return fingerprint.table();
    }

    /** Whether a transaction that ends at this position is still to be applied to the table. */
    boolean takes(BinlogPosition commit) {
        return position != null && commit.isAfter(position);
    }

    /** Every name that it has had in the part of the log that is still to be read. */
    Set<TableName> names() {
        Set<TableName> names = new HashSet<>(Set.of(definition().name()));
        fingerprint.eras().forEach(era -> names.add(era.name()));
        return names;
    }

    boolean wasNamed(TableName name, BinlogPosition at) {
        MySqlFingerprint.Era era = eraOf(at);
        // Of the time before its fingerprint's start, only the eras that end by then are known.
        boolean known = isCertainAt(at)
                || (eraAt(at) < fingerprint.eras().size() && !era.until().isAfter(fingerprint.since()));
        return known && name.equals(era.name());
    }

    /** Whether its logged rows at a position are good for more than a {@link Drain}. */
    boolean isCertainAt(BinlogPosition at) {
        return at.isAfter(fingerprint.since()) && !fingerprint.departed();
    }

    /** Whether today's foreign keys are those that acted on it at a position. */
    boolean hasActionsAt(BinlogPosition at) {
        return isCertainAt(at)
                || (eraAt(at) < fingerprint.eras().size() && !eraOf(at).otherActions());
    }

    /** Whether the target has this table's rows surely enough to follow a cascade through them into another table. */
    boolean canLeadTo(BinlogTable below) {
        return drain == null || (below.drain != null && !hasMissed);
    }

    void pass(Change change, Intake intake) {
        if (drain == null) {
            intake.change(change);
        } else {
            drain.change(change);
        }
    }

    /** Deals with changes that cannot be applied for certain. It returns only if the table is to be copied anyway. */
    void cannotApply(String why) {
        if (drain == null) {
            throw new CopyNeeded(this, why);
        }
        hasMissed = true;
        drain.missed(why);
    }

    Table table() {
        return table;
    }

    RowDecoder readerAt(BinlogPosition at) {
        int era = eraAt(at);
        RowDecoder reader = readers[era];
        if (reader == null) {
            if (eraOf(at).columns().isEmpty()) {
                throw new RowDecoder.Unreadable("it is not certain which columns some of its logged rows had");
            }
            reader = prepare.apply(eraOf(at));
            readers[era] = reader;
        }
        return reader;
    }

    private MySqlFingerprint.Era eraOf(BinlogPosition at) {
        int era = eraAt(at);
        return era < fingerprint.eras().size() ? fingerprint.eras().get(era) : fingerprint.current();
    }

    private int eraAt(BinlogPosition at) {
        int era = 0;
        while (era < fingerprint.eras().size()
                && at.isAfter(fingerprint.eras().get(era).until())) {
            era++;
        }
        return era;
    }
}
