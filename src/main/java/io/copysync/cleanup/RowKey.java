package io.copysync.cleanup;

import static java.util.Objects.requireNonNull;

import io.copysync.SettingsException;
import io.copysync.config.PrivacyKeys;
import io.copysync.config.Settings;
import io.copysync.event.Column;
import io.copysync.event.Keeping;
import io.copysync.event.TableName;
import io.copysync.postgres.PgType;
import io.copysync.shape.ShapeRules;
import io.copysync.shape.TablePlan;
import io.copysync.shape.mask.Mask;
import io.copysync.shape.mask.Masks;
import io.copysync.state.TableState;
import io.copysync.target.schema.TargetTable;
import java.math.BigDecimal;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Turns the clear values of a source row's key into the texts that the target holds, by the target's column names. A
 * value is hashed here, so that it never reaches the target in the clear.
 */
final class RowKey {
    private final Settings settings;
    private final ShapeRules rules;
    private final FedShare share;
    private final List<String> values;

    RowKey(Settings settings, ShapeRules rules, FedShare share, List<String> values) {
        this.settings = settings;
        this.rules = rules;
        this.share = share;
        this.values = values;
    }

    /** For a table that the source still has, whose plan knows the source's types. */
    Map<String, String> through(TablePlan plan) {
        List<String> names = rules.key(plan.source());
        refuseWrongCount(names);
        Map<String, String> key = new LinkedHashMap<>();
        for (int i = 0; i < names.size(); i++) {
            String name = names.get(i);
            Column column =
                    plan.source().columns().get(plan.source().columnNames().indexOf(name));
            String inTarget = plan.targetColumn(name).orElseThrow().name();
            refuseOtherHash(inTarget, plan.rules().conversions().getOrDefault(inTarget, ""));
            key.put(
                    inTarget,
                    plan.convertText(name, asPrinted(values.get(i), column)).orElseThrow(() -> unfit(column)));
        }
        return key;
    }

    /** For a table of a log, or one that is no longer synced. Its values are taken as they are spelled. */
    Map<String, String> stored(TargetTable found) {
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
            String value = values.get(i);
            key.put(
                    names.get(i),
                    hashOf(names.get(i))
                            .map(hash -> (String) requireNonNull(hash.function().apply(value)))
                            .orElse(value));
        }
        return key;
    }

    /** The rule for a table that is gone may have gone with it, so a live sync's state tells what was hashed. */
    private Optional<Mask> hashOf(String column) {
        TableName source = share.source();
        boolean hashed = share.state() == null
                ? rules.masks().masks(source, rules.sourceColumn(source, column))
                : isHash(storedConversion(column));
        if (!hashed) {
            return Optional.empty();
        }
        Map<String, String> hashAll = new HashMap<>(Map.of("column.*.mask", "hash"));
        settings.find(PrivacyKeys.SECRET).ifPresent(secret -> hashAll.put(PrivacyKeys.SECRET.key(), secret));
        Mask hash = new Masks(Settings.of(hashAll))
                .of(source, Column.of(column, "text"), true)
                .orElseThrow();
        refuseOtherHash(column, hash.label());
        return Optional.of(hash);
    }

    private void refuseOtherHash(String column, String conversion) {
        String stored = storedConversion(column);
        if (share.state() != null && (isHash(stored) || isHash(conversion)) && !stored.equals(conversion)) {
            throw new SettingsException(
                    ("The key column %s of %s was not written with the mask and the secret that these"
                                    + " settings have, so the row could not be found.\nGive the settings that the sync last ran with.")
                            .formatted(column, share.share()));
        }
    }

    private String storedConversion(String column) {
        TableState state = share.state();
        return state == null ? "" : state.columns().applied().conversions().getOrDefault(column, "");
    }

    private static boolean isHash(String conversion) {
        return conversion.startsWith("mask hash");
    }

    private void refuseWrongCount(List<String> names) {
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
