package io.copysync;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.copysync.event.Column;
import io.copysync.event.Position;
import io.copysync.event.Row;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import io.copysync.testing.Database;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.time.Instant;
import java.util.Date;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** The tables, values and commit times that a program may give a writer. */
class JobTablesIT {
    private static final Table STOCK = new Table(
            new TableName("public", "stock"),
            List.of(Column.of("sku", "text"), Column.of("amount", "int")),
            List.of("sku"));

    private final Database target = Database.target();
    private final CopySync.Builder builder = CopySync.builder().target(target.url());

    @AfterEach
    void dropTarget() {
        target.close();
    }

    @Test
    void aTypeMeansWhatItMeansInSqlOnEveryRun() {
        List<String> types = List.of("""
                int; INT8; serial; Bool; float; float(24); float(25); dec(5); DECIMAL (10, 2); numeric(5,-2); varchar(20); \
                char; bpchar(3); "char"; timestamptz; timestamp(3); TIMESTAMP (3) WITH TIME ZONE; timetz; varbit(4); \
                interval day to second(3); int[][]; text ARRAY; varchar(5)[3]; pg_catalog.int4; INT4RANGE; point; \
                mood; Mood[]; public.mood; "Odd one\"""".split("; ", -1));
        List<Column> columns = IntStream.range(0, types.size())
                .mapToObj(i -> Column.of("c" + i, types.get(i)))
                .toList();
        target.execute("CREATE TYPE mood AS ENUM ('ok'); CREATE TYPE \"Odd one\" AS ENUM ('odd'); CREATE TABLE by_sql "
                + columns.stream()
                        .map(column -> column.name() + " " + column.type())
                        .collect(Collectors.joining(", ", "(", ")")));
        Table table = new Table(new TableName("public", "by_job"), columns, List.of());

        for (int run = 1; run <= 2; run++) {
            try (ChangeWriter writer = builder.build().writer()) {
                writer.insert(table, Row.of(new Object[types.size()]));
                writer.flush(new Position("job", run + "a"));
                writer.insert(writer.table("public", "by_job"), Row.of(new Object[types.size()]));
                writer.flush(new Position("job", "" + run));
            }
        }

        String printed = "SELECT format_type(atttypid, atttypmod) FROM pg_attribute"
                + " WHERE attrelid = '%s'::regclass AND attnum > 0 ORDER BY attnum";
        assertThat(target.rows(printed.formatted("by_job"))).isEqualTo(target.rows(printed.formatted("by_sql")));
        assertThat(target.value("SELECT count(*) FROM by_job")).isEqualTo("4");
    }

    @Test
    void anUnknownTypeOrAValueOfAnotherClassIsRefusedAtTheCallAndTheWriterGoesOn() {
        target.execute(
                "CREATE SCHEMA a; CREATE SCHEMA b; CREATE TYPE a.twice AS ENUM (); CREATE TYPE b.twice AS ENUM ()");
        try (ChangeWriter writer = builder.build().writer()) {
            for (String type : List.of("string", "twice", "int not null", "varchar(0)", "")) {
                Table table = new Table(new TableName("public", "t"), List.of(Column.of("c", type)), List.of());
                assertThatThrownBy(() -> writer.insert(table, Row.of("x")))
                        .isInstanceOf(IllegalArgumentException.class)
                        .hasMessageContaining("The column c of public.t has the type '" + type + "'");
            }
            for (Object value : List.of(Date.from(Instant.EPOCH), new AtomicLong(), new int[0])) {
                assertThatThrownBy(() -> writer.insert(STOCK, Row.of("apple", value)))
                        .isInstanceOf(IllegalArgumentException.class)
                        .hasMessageContainingAll(
                                "amount of public.stock", value.getClass().getTypeName());
            }
            writer.insert(STOCK, Row.of("pear", 1));
            writer.flush(new Position("job", "1"));
        }

        assertThat(target.rows("SELECT * FROM stock")).containsExactly("pear|1");
    }

    @Test
    void aHistoryHasTheTimesThatTheJobGives() {
        try (ChangeWriter writer =
                builder.set("table.stock.keep", "history").build().writer()) {
            writer.committedAt(Instant.parse("2020-01-01T00:00:00Z"));
            writer.insert(STOCK, Row.of("apple", 1));
            writer.committedAt(Instant.parse("2020-02-01T00:00:00Z"));
            writer.update(STOCK, Row.of("apple", 2));
            writer.commit(new Position("job", "1"));
            writer.committedAt(Instant.parse("2020-03-01T00:00:00Z"));
            writer.delete(STOCK, Row.of("apple"));
            writer.flush(new Position("job", "2"));

            assertThatThrownBy(() -> writer.committedAt(Instant.EPOCH)).hasMessageContaining("after 1970");
            writer.insert(STOCK, Row.of("pear", 1));
            assertThatThrownBy(() -> writer.committedAt(Instant.now())).hasMessageContaining("before the changes");
        }

        assertThat(target.rows("SELECT amount, to_char(_valid_from AT TIME ZONE 'UTC', 'YYYY-MM'),"
                        + " to_char(_valid_to AT TIME ZONE 'UTC', 'YYYY-MM') FROM stock ORDER BY 1"))
                .containsExactly("1|2020-01|2020-02", "2|2020-02|2020-03");
    }

    @Test
    void tablesRowsAndPositionsCanBeSentToAnotherProcess() throws Exception {
        Table table = sent(STOCK);
        try (ChangeWriter writer = builder.build().writer()) {
            writer.insert(table, sent(Row.of("apple", 3)));
            writer.update(table, Row.of("apple"), sent(Row.of("pear", Row.UNCHANGED)));
            writer.flush(sent(new Position("job", "1")));
        }

        assertThat(table).isEqualTo(STOCK);
        assertThat(target.rows("SELECT * FROM stock")).containsExactly("pear|3");
    }

    @SuppressWarnings({"unchecked", "BanSerializableRead"})
    private static <T> T sent(T object) throws IOException, ClassNotFoundException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (ObjectOutputStream out = new ObjectOutputStream(bytes)) {
            out.writeObject(object);
        }
        return (T) new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())).readObject();
    }
}
