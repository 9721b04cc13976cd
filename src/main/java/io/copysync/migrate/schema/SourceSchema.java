package io.copysync.migrate.schema;

import io.copysync.event.Finding;
import io.copysync.event.TableName;
import io.copysync.shape.TablePlan;
import java.util.List;
import java.util.Set;

/** Reads a source's schema on a connection of its own, and changes nothing. For one thread at a time. */
public interface SourceSchema extends AutoCloseable {
    /**
     * The source's objects.
     *
     * @param objects each after those that it depends on
     * @param untranslated a warning for each object that the target does not get, with what a user can do about it
     */
    record Description(List<SchemaObject> objects, List<Finding> untranslated) {}

    /** Which objects the target is to get. */
    enum Scope {
        ALL,
        INDEXES,
        /** Indexes, of which none is unique in the target. */
        PLAIN_INDEXES
    }

    /** The value that a column's counter gives out next. Table and column have their names in the target. */
    record NextValue(TableName table, String column, long value) {}

    /** A text that changes whenever {@link #describe} may have changed. It is asked for every few seconds. */
    String version();

    /** Describes the objects of the synced tables, and those that belong to no table. */
    Description describe(List<TablePlan> tables, Scope scope);

    /** Like {@link #describe(List, Scope)}, where a translation is to give these tables of the target no objects. */
    default Description describe(List<TablePlan> tables, Scope scope, Set<TableName> ready) {
        return describe(tables, scope);
    }

    /** Reads the counters of the synced tables' columns as they are now, not from cached statistics. */
    List<NextValue> nextValues(List<TablePlan> tables);

    /**
     * Describes other clients' sessions for a person, as far as the role may see them.
     *
     * @param writingOnly only those with uncommitted writes; otherwise all that are connected to the database
     */
    List<String> sessions(boolean writingOnly);

    @Override
    void close();
}
