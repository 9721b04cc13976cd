package io.copysync.cleanup;

import static java.util.Objects.requireNonNull;

import io.copysync.SettingsException;
import io.copysync.event.Column;
import io.copysync.event.Keeping;
import io.copysync.event.TableName;
import io.copysync.postgres.PgType;
import io.copysync.shape.ShapeRules;
import io.copysync.shape.TablePlan;
import io.copysync.shape.mask.Mask;
import io.copysync.state.TableState;
import io.copysync.target.TargetSession;
import io.copysync.target.remask.MaskLedger;
import io.copysync.target.schema.TargetTable;
import java.math.BigDecimal;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Turns the clear values of a source row's key into the texts that the target holds, by the target's column names. A
 * value is hashed here, so that it never reaches the target in the clear.
 */
final class RowKey {
    private final TargetSession session;
    private final ShapeRules rules;
    private final FedShare share;
    private final List<String> values;

    RowKey(TargetSession session, ShapeRules rules, FedShare share, List<String> values) {
        this.session = session;
        this.rules = rules;
        this.share = share;
        this.values = values;
    }

    /** For a table that the source still has, whose plan knows the source's types. */
    Map<String, String> through(TablePlan plan) throws SQLException {
        List<String> names = rules.key(plan.source());
        refuseWrongCount(names);
        Map<String, String> key = new LinkedHashMap<>();
        for (int i = 0; i < names.size(); i++) {
            String name = names.get(i);
            Column column =
                    plan.source().columns().get(plan.source().columnNames().indexOf(name));
            Column inTarget = plan.targetColumn(name).orElseThrow();
            if (!Objects.equals(Mask.labelOf(inTarget), heldMask(inTarget.name()))) {
                throw otherMask(inTarget.name());
            }
            key.put(
                    inTarget.name(),
                    plan.convertText(name, asPrinted(values.get(i), column)).orElseThrow(() -> unfit(column)));
        }
        return key;
    }

    /** For a table of a log, or one that is no longer synced. Its values are taken as they are spelled. */
    Map<String, String> stored(TargetTable found) throws SQLException {
        TableState state = share.state();
        List<String> whole =
                state != null ? state.columns().key() : share.feed().key();
        if (whole.isEmpty() && state == null) {
            whole = found.primaryKey().map(TargetTable.Index::columns).orElse(whole);
        }
        List<String> names =
                whole.stream().filter(name -> !Keeping.isAdded(name)).toList();
        refuseWrongCount(names);
        Map<String, String> key = new LinkedHashMap<>();
        for (int i = 0; i < names.size(); i++) {
            key.put(names.get(i), hashedIfHeldSo(names.get(i), values.get(i)));
        }
        return key;
    }

    /** The rule for a table that is gone may have gone with it, so the stored masks tell what was hashed. */
    private String hashedIfHeldSo(String column, String value) throws SQLException {
        String held = heldMask(column);
        if (held == null || !Mask.isHash(held)) {
            return value;
        }
        Mask hash = rules.masks().forStored(held, "text").orElseThrow(() -> otherMask(column));
        return (String) requireNonNull(hash.function().apply(value));
    }

    private @Nullable String heldMask(String column) throws SQLException {
        TableName source = share.source();
        return MaskLedger.held(session, share.share(), column, source, rules.sourceColumn(source, column))
                .latest();
    }

    private SettingsException otherMask(String column) {
        return new SettingsException(("The key column %s of %s was not written with the mask and the secret that these"
                        + " settings have, so the row could not be found.\nGive the settings that the sync last ran with.")
                .formatted(column, share.share()));
    }

    private void refuseWrongCount(List<String> names) {
        if (!share.isFed() && names.size() != values.size()) {
            throw new SettingsException(
                    ("%s holds rows of %s that are no longer synced, under the key (%s).\nGive one value for each of those"
                                    + " columns, or first remove all those rows:  copysync prune")
                            .formatted(share.share(), share.source(), String.join(", ", names)));
        }
        if (names.isEmpty()) {
            throw new SettingsException(share.source() + " has no key, so the target keeps nothing of its deleted rows"
                    + " but dead letters.\nSee those:  copysync dead-letters list");
        }
        if (names.size() != values.size()) {
            throw new SettingsException(
                    "The key of %s is (%s), and erase takes one row.\nGive one value for each column, in that order."
                            .formatted(share.source(), String.join(", ", names)));
        }
    }

    /** A hash depends on how a number is spelled, so it gets the digits that its column prints. */
    private String asPrinted(String value, Column column) {
        PgType type = PgType.parse(column.type());
        Integer digits = type.fractionDigits();
        if (digits == null || type.array() || type.hasSeconds() || value.equals("NaN")) {
            return value;
        }
        try {
            return new BigDecimal(value.strip()).setScale(digits).toPlainString();
        } catch (NumberFormatException | ArithmeticException e) {
            throw unfit(column);
        }
    }

    private SettingsException unfit(Column column) {
        return new SettingsException("The value for %s.%s is no %s.\nGive it as the source prints it."
                .formatted(share.source(), column.name(), column.type()));
    }
}
