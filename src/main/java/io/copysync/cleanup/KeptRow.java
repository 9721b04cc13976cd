package io.copysync.cleanup;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.copysync.NeedsAttentionException;
import io.copysync.SettingsException;
import io.copysync.event.Keep;
import io.copysync.event.Keeping;
import io.copysync.event.Row;
import io.copysync.origin.Tenancy;
import io.copysync.postgres.PgType;
import io.copysync.postgres.Sql;
import io.copysync.postgres.SqlErrors;
import io.copysync.state.KeepingStore;
import io.copysync.target.TargetSession;
import io.copysync.target.deadletter.DeadLetter;
import io.copysync.target.deadletter.DeadLetterFold;
import io.copysync.target.retention.KeepingSql;
import io.copysync.target.schema.TargetTable;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** All that one share of a target table, and its dead letters, hold under one key. It works in the session's transaction. */
final class KeptRow {
    private final TargetSession session;
    private final FedShare share;
    private final TargetTable found;
    private final Map<String, String> key;
    private final Keeping keeping;

    /** Each value of the key as the target prints it, which is how a dead letter has it. */
    private final Map<String, String> printed = new HashMap<>();

    /** Takes the key as {@link RowKey} gives it. */
    KeptRow(TargetSession session, FedShare share, TargetTable found, Map<String, String> key) throws SQLException {
        this.session = session;
        this.share = share;
        this.found = found;
        this.key = key;
        KeepingStore.Entry entry =
                new KeepingStore(session.state()).read(session.connection()).get(share.share());
        this.keeping = new Keeping(
                entry == null ? Keep.CURRENT : entry.keep(),
                false,
                share.share().origin());
    }

    Erasure.Erased erase(DeadLetterFold letters) throws SQLException {
        Optional<SQLException> unfit = session.attempt(this::readPrinted);
        List<DeadLetter> own = letters.of(share.share()).stream()
                .filter(letter -> hasKey(letter, letter.before()) || hasKey(letter, letter.after()))
                .toList();
        if (unfit.isPresent() && own.isEmpty()) {
            throw new SettingsException("That is no key of " + share.source() + ": " + SqlErrors.describe(unfit.get())
                    + "\nGive its values as the source prints them.");
        }
        if (share.isFed() && own.stream().anyMatch(letter -> hasKey(letter, letter.after()))) {
            throw stillThere();
        }
        // A remaining letter is a delete or a change of key that the target has rejected, so its row is stale.
        long rows = unfit.isPresent() ? 0 : deleteRows(share.isFed() && own.isEmpty());
        for (DeadLetter letter : own) {
            if (letter.after() == null || hasKey(letter, letter.after())) {
                letters.remove(letter);
            } else {
                letters.put(letter.with(null, letter.after()));
            }
        }
        return new Erasure.Erased(
                share.share(), rows, own.size(), keeping.keep().keepsPast() || !share.isFed());
    }

    /** With {@code spareCurrent}, it refuses a current row, and leaves one alone that a running sync writes meanwhile. */
    private long deleteRows(boolean spareCurrent) throws SQLException {
        String rows = found.only() + " AS t WHERE " + Tenancy.of(keeping).rows() + " AND " + matchesKey();
        if (!spareCurrent) {
            return session.execute("DELETE FROM " + rows);
        }
        String current = "(" + KeepingSql.current(keeping) + ")";
        if (session.execute("SELECT 1 FROM " + rows + " AND " + current) > 0) {
            throw stillThere();
        }
        return session.execute("DELETE FROM " + rows + " AND NOT " + current);
    }

    private NeedsAttentionException stillThere() {
        String fix = share.state() == null
                ? "Delete it in the source, let the sync apply that change, and erase again."
                : "Delete it there, and erase again. If the source lacks it, first run:  copysync verify --repair";
        return new NeedsAttentionException(
                "As far as the sync has seen, the source still has that row of %s, so nothing was erased.\n%s"
                        .formatted(share.source(), fix));
    }

    /** The search path is pinned, so the equality of a type such as {@code citext} has to be named. */
    private String matchesKey() {
        Optional<TargetTable.Index> index = found.indexes().stream()
                .filter(on -> on.columns().containsAll(key.keySet()))
                .findFirst();
        return key.keySet().stream()
                .map(column -> "t.%s OPERATOR(%s) %s"
                        .formatted(
                                Sql.quote(column),
                                index.map(on -> on.equality().get(on.columns().indexOf(column)))
                                        .orElse("pg_catalog.="),
                                typed(column)))
                .collect(joining(" AND "));
    }

    private void readPrinted() throws SQLException {
        for (String column : key.keySet()) {
            printed.put(column, Sql.text(session.connection(), "SELECT pg_catalog.concat(" + typed(column) + ")"));
        }
    }

    /** A cast to a type with a length or a scale would cut or round the value, and so find another row. */
    private String typed(String column) {
        TargetTable.Attribute attribute = found.attributes().get(column);
        if (attribute == null) {
            throw new NeedsAttentionException(found.name() + " in the target lacks the key column " + column
                    + ".\nLet the sync catch up, and erase again.");
        }
        PgType type = PgType.parse(attribute.baseType());
        String unlimited = switch (type.base()) {
            case "character" -> "bpchar";
            case "bit" -> "\"bit\"";
            default -> type.base();
        };
        return Sql.literal(requireNonNull(key.get(column))) + "::" + unlimited + (type.array() ? "[]" : "");
    }

    private boolean hasKey(DeadLetter letter, @Nullable Row row) {
        if (row == null) {
            return false;
        }
        Map<String, @Nullable String> values = letter.shown(row);
        return key.keySet().stream().allMatch(column -> {
            String value = values.get(column);
            return value != null && (value.equals(key.get(column)) || value.equals(printed.get(column)));
        });
    }
}
