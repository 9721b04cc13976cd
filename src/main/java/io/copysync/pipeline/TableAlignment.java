package io.copysync.pipeline;

import static java.util.Objects.requireNonNull;

import io.copysync.NeedsAttentionException;
import io.copysync.config.Settings;
import io.copysync.event.Column;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import io.copysync.mapping.MappedTable;
import io.copysync.mapping.Mapping;
import io.copysync.postgres.Sql;
import io.copysync.source.live.SourceTable;
import io.copysync.target.Session;
import io.copysync.target.Tables;
import io.copysync.target.dialect.Dialect;
import io.copysync.target.schema.TargetTable;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Alters one target table to fit its source table, and decides whether its rows must be copied again. */
final class TableAlignment {
    private final Session session;
    private final Tables tables;
    private final Mapping mapping;
    private final SourceTable source;
    private final Table table;
    private final Tracked.Shape shape;
    private @Nullable String copyBecause;

    TableAlignment(Session session, Tables tables, Mapping mapping, SourceTable source, MappedTable mapped) {
        this.session = session;
        this.tables = tables;
        this.mapping = mapping;
        this.source = source;
        this.table = mapped.target();
        this.shape = Tracked.Shape.of(mapped, mapping);
        this.copyBecause = source.copyAgain();
    }

    /** Returns what is to be stored for the table, in the transaction that has altered it. */
    Tracked align(@Nullable Tracked before, Settings settings) throws SQLException {
        Optional<TargetTable> found = session.table(table.name());
        if (found.isEmpty()) {
            boolean keyLater =
                    !table.key().isEmpty() && session.target().dialect().has(Dialect.Trait.KEY_AFTER_LOAD);
            define(List.of(), !keyLater);
            return tracked(Tracked.OwnRows.REMOVE, keyLater).in(Tracked.Phase.COPYING, null, "first copy");
        }
        if (before == null || before.ownRows() == Tracked.OwnRows.UNKNOWN) {
            Tracked.OwnRows ownRows = Adoption.decide(session, table, found.get(), settings);
            define(List.of(), true);
            return tracked(ownRows, false).in(Tracked.Phase.COPYING, null, "first copy");
        }
        Tracked.Shape old = before.columns();
        if (before.id().equals(source.id())) {
            old = renameColumns(old);
        } else {
            copyBecause = before.id().isEmpty() ? "it is synced again" : "another table has taken its name";
        }
        TargetTable present = old.equals(before.columns())
                ? found.get()
                : session.table(table.name()).orElseThrow();
        compareColumns(old, present);
        boolean lacksKey = before.lacksKey();
        if (!Set.copyOf(old.key()).equals(Set.copyOf(table.key()))) {
            copyBecause = "its key has changed";
            lacksKey = dropKey(old, present);
        }
        List<String> loosened = new ArrayList<>(old.required());
        loosened.removeAll(shape.required());
        define(loosened, true);
        Tracked now = tracked(before.ownRows(), lacksKey);
        if (copyBecause == null && before.flows()) {
            return now.in(before.phase(), before.position(), "");
        }
        String earlier = before.phase() == Tracked.Phase.COPYING ? before.detail() : "it is no longer pending";
        return now.in(Tracked.Phase.COPYING, null, copyBecause == null ? earlier : copyBecause);
    }

    private void define(List<String> loosened, boolean withKey) throws SQLException {
        tables.define(table, source.table().name(), loosened, withKey);
    }

    private Tracked tracked(Tracked.OwnRows ownRows, boolean lacksKey) {
        return new Tracked(
                table.name(),
                source.table().name(),
                source.id(),
                source.fingerprint(),
                shape,
                Tracked.Phase.COPYING,
                null,
                "",
                ownRows,
                lacksKey);
    }

    private Tracked.Shape renameColumns(Tracked.Shape old) throws SQLException {
        Tracked.Shape renamed = old;
        TableName name = source.table().name();
        for (Map.Entry<String, String> rename : source.renamedColumns().entrySet()) {
            String from = mapping.column(rename.getKey());
            String to = mapping.column(rename.getValue());
            if (from.equals(to) || !(shape.all().contains(to) || shape.all().contains(from))) {
                continue;
            }
            if (!mapping.includes(name, rename.getKey()) && shape.all().contains(to)) {
                throw new NeedsAttentionException(
                        ("The excluded column %1$s.%2$s is now called %3$s, and would reach the"
                                        + " target.\nIn table.%1$s.exclude-columns, add %3$s to keep it out, or remove %2$s to let it in.")
                                .formatted(name, rename.getKey(), rename.getValue()));
            }
            if (old.all().contains(from)
                    && !shape.all().contains(from)
                    && tables.renameColumn(table.name(), from, to)) {
                renamed = renamed.renaming(from, to);
            } else {
                copyBecause = "the column " + rename.getKey() + " is now called " + rename.getValue();
            }
        }
        return renamed;
    }

    private void compareColumns(Tracked.Shape old, TargetTable present) {
        for (Column column : table.columns()) {
            String name = column.name();
            TargetTable.Attribute attribute = present.attributes().get(name);
            // Only for a column that both sides gain now do the source's older rows equal the target's.
            if (old.all().contains(name)
                    ? attribute == null
                    : attribute != null || old.excluded().contains(name)) {
                copyBecause = "the target lacks the values of " + name;
            }
            if (attribute != null
                    && attribute.generated()
                    && !Objects.equals(old.generated().get(name), column.generation())
                    && !Objects.equals(attribute.generation(), column.generation())) {
                throw new NeedsAttentionException(
                        ("The source computes %s.%s in another way now.\nRun on the target, and"
                                        + " copysync adds it again:  ALTER TABLE %s DROP COLUMN %s;")
                                .formatted(table.name(), name, Sql.quote(table.name()), Sql.quote(name)));
            }
        }
    }

    /** Drops a primary key that stood for the old key. Returns whether one is to be built for the new key. */
    private boolean dropKey(Tracked.Shape old, TargetTable present) throws SQLException {
        Optional<TargetTable.Index> key = present.primaryKey();
        if (key.isPresent()) {
            if (!Set.copyOf(key.get().columns()).equals(Set.copyOf(old.key()))) {
                return false;
            }
            tables.run(List.of("ALTER TABLE " + Sql.quote(table.name()) + " DROP CONSTRAINT "
                    + Sql.quote(requireNonNull(key.get().constraint()))));
        }
        return !table.key().isEmpty();
    }
}
