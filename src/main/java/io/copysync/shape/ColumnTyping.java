package io.copysync.shape;

import io.copysync.NeedsAttentionException;
import io.copysync.SettingsException;
import io.copysync.config.TypeChoice;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import io.copysync.event.UserType;
import io.copysync.postgres.Family;
import io.copysync.postgres.PgType;
import io.copysync.source.mysql.sql.ColumnKind;
import io.copysync.source.mysql.sql.MySqlType;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Decides which columns of one table are converted: by a rule, or else by the type that a ready table has for them. */
final class ColumnTyping {
    private final ColumnRules rules;
    private final Table source;
    private final List<String> key;
    private final TableName target;
    private final ReadyTypes lookUp;
    private final List<UserType> enums = new ArrayList<>();
    private @Nullable Map<String, String> ready;

    /** The {@code key} is under the source's names. */
    ColumnTyping(ColumnRules rules, Table source, List<String> key, TableName target, ReadyTypes lookUp) {
        this.rules = rules;
        this.source = source;
        this.key = key;
        this.target = target;
        this.lookUp = lookUp;
    }

    /** The enums that the conversions so far need in the target. */
    List<UserType> enums() {
        return enums;
    }

    /** Empty if the column, which has this name in the target, keeps its type and its values. */
    Optional<Conversion> choose(SourceType type, String name) {
        String place = source.name() + "." + type.column().name();
        Optional<ColumnRules.Rule<TypeChoice>> rule = rules.type(source.name(), type);
        if (rule.isEmpty()) {
            return forReadyTable(type, name, place);
        }
        TypeChoice choice = rule.get().value();
        try {
            if (ColumnRules.NEW_ENUM.contains(choice.type())) {
                choice = new TypeChoice(enumeration(type, name, choice.type().endsWith("[]")), null);
            }
            boolean same = choice.type().equals(type.column().type()) && choice.zone() == null;
            return same ? Optional.empty() : Optional.of(conversion(type, choice));
        } catch (Converters.Unsafe e) {
            throw new SettingsException("%s cannot make %s of %s, which is %s: %s."
                            .formatted(rule.get().key(), choice.type(), place, type, e.getMessage())
                    + "\ndocs/mapping.md lists the conversions. To keep this column as it is:  --set 'column."
                    + place + ".type=" + type.column().type() + "'");
        }
    }

    private Optional<Conversion> forReadyTable(SourceType type, String name, String place) {
        Set<Family> usual = usualFamilies(type);
        String found = usual.isEmpty() ? null : readyType(name);
        if (found == null || found.equals(type.column().type())) {
            return Optional.empty();
        }
        PgType to = PgType.parse(found);
        Family family = to.family();
        if (!usual.contains(family)
                || (family == Family.TEXT && !to.base().equals("character"))
                || (family == Family.NAMED && type.kind() == ColumnKind.TEXT && !Converters.isCitext(to))) {
            return Optional.empty();
        }
        if (family == Family.INTERVAL) {
            throw new NeedsAttentionException(place + " is a BIGINT, which has no unit, and " + target + "." + name
                    + " is " + found
                    + ".\nIf it counts microseconds, as Django's DurationField does:  --set 'column." + place + ".type="
                    + TypeChoice.MICROSECONDS + "'");
        }
        try {
            return Optional.of(conversion(type, new TypeChoice(found, null)));
        } catch (Converters.Unsafe e) {
            // The table is then refused like any other that cannot hold the source's rows.
            return Optional.empty();
        }
    }

    /** What a schema that was translated from MySQL commonly has in place of a type's default. */
    private static Set<Family> usualFamilies(SourceType type) {
        MySqlType own = type.own();
        if (own == null) {
            return Set.of();
        }
        return switch (own.kind()) {
            case INTEGER ->
                switch (own.name()) {
                    case "tinyint" -> Set.of(Family.BOOLEAN);
                    case "bigint" -> Set.of(Family.INTERVAL);
                    default -> Set.of();
                };
            case BIT -> own.length() == 1 ? Set.of(Family.BOOLEAN) : Set.of();
            case ENUM -> Set.of(Family.NAMED);
            case SET -> Set.of(Family.ARRAY);
            case TIME -> Set.of(Family.TIME);
            case BINARY -> own.name().endsWith("binary") ? Set.of(Family.UUID) : Set.of();
            case GEOMETRY -> Set.of(Family.NAMED);
            case TEXT ->
                switch (own.name()) {
                    case "char" -> Set.of(Family.UUID, Family.TEXT, Family.PARSED, Family.NAMED);
                    case "varchar" -> Set.of(Family.UUID, Family.PARSED, Family.NAMED);
                    // MariaDB's JSON is a name for LONGTEXT.
                    case "longtext" -> Set.of(Family.JSON, Family.NAMED);
                    default -> Set.of(Family.NAMED);
                };
            default -> Set.of();
        };
    }

    /** Names the enum of a column: the one that a ready table has for it, or else one that is named after it. */
    private String enumeration(SourceType type, String name, boolean array) {
        if (type.labels().isEmpty()) {
            throw new Converters.Unsafe("the source states no labels for it");
        }
        if (array != (type.kind() == ColumnKind.SET)) {
            throw new Converters.Unsafe("a SET becomes enum[], and an ENUM becomes enum");
        }
        String suffix = array ? "[]" : "";
        String own = TypeNames.qualified(target.schema(), ShapeRules.shorten(target.name() + "_" + name));
        String found = readyType(name);
        if (found != null && found.contains(".") && found.endsWith("[]") == array && !found.equals(own + suffix)) {
            return found;
        }
        enums.add(new UserType.Enumeration(target.schema(), own, type.labels()));
        return own + suffix;
    }

    private Conversion conversion(SourceType type, TypeChoice choice) {
        return new Conversion(
                choice, new Converters(type, key.contains(type.column().name())).into(choice));
    }

    private @Nullable String readyType(String column) {
        if (ready == null) {
            ready = lookUp.of(target);
        }
        return ready.get(column);
    }
}
