package io.copysync.shape;

import io.copysync.SettingsException;
import io.copysync.config.KeepKeys;
import io.copysync.config.Keys;
import io.copysync.config.MigrationKeys;
import io.copysync.config.OperationKeys;
import io.copysync.config.Settings;
import io.copysync.event.Column;
import io.copysync.event.Keep;
import io.copysync.event.Keeping;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Applies {@code table.*.keep}, {@code table.*.timestamps} and {@code table.*.origin} to a table's shape. */
final class KeepRules {
    private static final Pattern PLACEHOLDER = Pattern.compile("\\{([^{}]*)}");

    private final Settings settings;
    private final boolean exist;

    KeepRules(Settings settings) {
        this.settings = settings;
        this.exist = Stream.of(KeepKeys.KEEP, KeepKeys.TIMESTAMPS, KeepKeys.ORIGIN)
                .anyMatch(setting -> !settings.each(setting).isEmpty());
    }

    boolean exist() {
        return exist;
    }

    Keeping of(TableName source) {
        if (!exist) {
            return Keeping.NONE;
        }
        return new Keeping(
                settings.forTable(KeepKeys.KEEP, source).orElse(Keep.CURRENT),
                settings.forTable(KeepKeys.TIMESTAMPS, source).orElse(false),
                settings.forTable(KeepKeys.ORIGIN, source)
                        .filter(text -> !text.isEmpty())
                        .map(text -> origin(text, source))
                        .orElse(null));
    }

    /** Returns the table that the target needs for these values: with the added columns last, and with its whole key. */
    Table extend(Table values, TableName source) {
        Keeping keeping = of(source);
        if (keeping.mirrors()) {
            return values;
        }
        refuseInexact(values, source, keeping);
        List<Column> columns = new ArrayList<>();
        for (Column column : values.columns()) {
            // Another origin may lack this column.
            boolean optional = keeping.origin() != null && !values.key().contains(column.name());
            columns.add(
                    optional
                            ? new Column(
                                    column.name(),
                                    column.type(),
                                    true,
                                    column.generation(),
                                    column.fill(),
                                    column.standIn(),
                                    column.collation(),
                                    column.sourceType())
                            : column);
        }
        columns.addAll(keeping.columns());
        List<String> key = new ArrayList<>(values.key());
        if (keeping.origin() != null && !key.isEmpty()) {
            key.add(0, Keeping.ORIGIN);
        }
        keeping.keep().versionColumn().ifPresent(key::add);
        return new Table(values.name(), columns, key, values.types()).keeping(keeping);
    }

    private void refuseInexact(Table values, TableName source, Keeping keeping) {
        for (Column added : keeping.columns()) {
            if (values.columnNames().contains(added.name())) {
                throw new SettingsException(
                        "%1$s has a column %2$s, which its rules would add.\nGive it another name:  --set column.%1$s.%2$s.rename=NAME"
                                .formatted(source, added.name()));
            }
        }
        if (keeping.carriesTimes() && values.key().isEmpty()) {
            throw new SettingsException(
                    ("%1$s has no key, so nothing tells which row a time or an earlier state belongs to."
                                    + "\nName its key with table.%1$s.key, or remove its keep and timestamps rules.")
                            .formatted(source));
        }
        if (keeping.keep().versionColumn().isPresent()
                && settings.get(OperationKeys.ERROR_POLICY) != OperationKeys.ErrorPolicy.STOP) {
            throw new SettingsException(
                    source + " keeps its history, and a dead letter holds only a row's newest state, so"
                            + " versions would be lost.\nStop on a rejected row instead:  --set errors.policy=stop");
        }
        if (settings.get(MigrationKeys.OBJECTS) != MigrationKeys.TargetObjects.KEYS) {
            throw new SettingsException(
                    source + " has a keep, timestamps or origin rule, so the source's indexes and constraints"
                            + " do not hold for its rows in the target.\nRemove that rule, or:  --set target.objects=keys");
        }
    }

    private String origin(String template, TableName source) {
        return PLACEHOLDER
                .matcher(template)
                .replaceAll(placeholder -> Matcher.quoteReplacement(
                        switch (placeholder.group(1)) {
                            case "sync" -> settings.get(Keys.NAME);
                            case "schema" -> source.schema();
                            case "table" -> source.name();
                            default ->
                                throw new SettingsException("The origin of " + source + " holds " + placeholder.group()
                                        + ".\nUse {sync}, {schema} or {table}.");
                        }));
    }
}
