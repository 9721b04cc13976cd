package io.copysync.event;

import org.jspecify.annotations.Nullable;

/** One change to one table. A row that only identifies another needs values in the key's columns alone. */
public sealed interface Change {
    Table table();

    /** About how many bytes of heap the change's rows take. */
    long weight();

    record Insert(Table table, Row row) implements Change {
        @Override
        public long weight() {
            return row.weight();
        }
    }

    /**
     * Changes a row, and perhaps its key.
     *
     * @param before the row as it was. It may be null if the table has a key and that stays the same
     */
    record Update(Table table, @Nullable Row before, Row after) implements Change {
        @Override
        public long weight() {
            return after.weight() + (before == null ? 0 : before.weight());
        }

        /** This update with the omitted values that its old row has. An omitted value is never NULL. */
        public Update completed() {
            if (before == null || after.isWhole()) {
                return this;
            }
            @Nullable Object[] values = after.values();
            for (int i = 0; i < values.length; i++) {
                if (values[i] == Row.UNCHANGED && before.get(i) != null) {
                    values[i] = before.get(i);
                }
            }
            return new Update(table, before, Row.of(values));
        }
    }

    record Delete(Table table, Row before) implements Change {
        @Override
        public long weight() {
            return before.weight();
        }
    }

    record Truncate(Table table) implements Change {
        @Override
        public long weight() {
            return 0;
        }
    }
}
