package io.copysync.migrate.mysql;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.copysync.event.Finding;
import io.copysync.event.TableName;
import io.copysync.migrate.schema.SchemaObject;
import io.copysync.migrate.schema.SourceSchema;
import io.copysync.migrate.schema.SourceSchema.Scope;
import io.copysync.shape.ShapeRules;
import io.copysync.shape.TablePlan;
import io.copysync.source.mysql.sql.Tokens;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Collects the objects of one description, gives them their names, and lists what is left out. */
final class Translation {
    private static final int NAME_BYTES = 63;

    private final ShapeRules rules;
    private final Scope scope;
    private final List<SchemaObject> objects = new ArrayList<>();
    private final List<Finding> untranslated = new ArrayList<>();

    /** The names that are in use, each with the schema or the table in which it must be unique. */
    private final Set<List<Object>> taken = new HashSet<>();

    Translation(ShapeRules rules, List<TablePlan> tables, Scope scope) {
        this.rules = rules;
        this.scope = scope;
        for (TablePlan table : tables) {
            TableName name = table.target().name();
            taken.add(List.of(name.schema(), name.name()));
            taken.add(List.of(name, name.name() + "_pkey"));
        }
    }

    /** Adds an object other than an index. */
    void add(SchemaObject object) {
        if (scope == Scope.ALL) {
            objects.add(object);
        }
    }

    void addIndex(TableName table, String name, boolean unique, String definition) {
        String inTarget = nameInSchema(table, name, unique ? "_key" : "_idx");
        objects.add(SchemaObject.index(table, inTarget, unique && scope != Scope.PLAIN_INDEXES, definition));
    }

    /** Lists something other than an index that the target does not get. */
    void leave(String text, String fix) {
        if (scope == Scope.ALL) {
            leaveIndex(text, fix);
        }
    }

    void leaveIndex(String text, String fix) {
        untranslated.add(Finding.warning(text, fix));
    }

    /**
     * Translates one object, or lists it with the reason.
     *
     * @param what starts a sentence, and names the object in the source
     */
    void attempt(String what, String fix, Runnable translate) {
        failure(what, translate).ifPresent(text -> leave(text, fix));
    }

    /** Runs a translation, and says why it has failed if it has. */
    static Optional<String> failure(String what, Runnable translate) {
        try {
            translate.run();
            return Optional.empty();
        } catch (Untranslatable e) {
            return Optional.of(what + " is not translated, since " + e.getMessage() + ".");
        } catch (Tokens.NotUnderstood e) {
            return Optional.of(what + " is not translated, since copysync does not understand all of its definition.");
        }
    }

    /**
     * Names an index, a sequence or a function. MySQL's names are unique only in their table, so each starts with its
     * table's name. That also keeps a name as it is when other tables come and go.
     */
    String nameInSchema(TableName table, String name, String suffix) {
        return unique(table.schema(), table.name() + "_" + rules.column(name) + suffix, table.name() + "." + name);
    }

    String nameInTable(TableName table, String name) {
        return unique(table, rules.column(name), name);
    }

    SourceSchema.Description description() {
        return new SourceSchema.Description(List.copyOf(objects), List.copyOf(untranslated));
    }

    /** A name that is too long or taken ends in a digest of the source's name. */
    private String unique(Object namespace, String wanted, String origin) {
        String name = wanted;
        for (int digest = origin.hashCode(); !fits(name) || !taken.add(List.of(namespace, name)); digest++) {
            String suffix = "_" + Integer.toHexString(digest);
            String stem = wanted;
            while (!fits(stem + suffix)) {
                stem = stem.substring(0, stem.offsetByCodePoints(stem.length(), -1));
            }
            name = stem + suffix;
        }
        return name;
    }

    private static boolean fits(String name) {
        return name.getBytes(UTF_8).length <= NAME_BYTES;
    }
}
