package io.copysync.source.postgres.snapshot;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.copysync.source.live.LiveSource;
import io.copysync.source.live.Snapshot;
import io.copysync.source.live.SourceTable;
import io.copysync.source.postgres.PostgresSource;
import io.copysync.source.postgres.catalog.FilterFunctions;
import io.copysync.source.postgres.pgoutput.PgOutputReader;
import io.copysync.testing.SyncPair;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Hours may pass between a snapshot and the read of a table, whose query then finds columns and partitions as they are by then. */
class TableLocksIT {
    private static final String TABLES = """
            CREATE TABLE plain (id int PRIMARY KEY, name text, secret text);
            CREATE TABLE parted (LIKE plain INCLUDING ALL) PARTITION BY LIST (id);
            CREATE TABLE part PARTITION OF parted FOR VALUES IN (1);
            CREATE TABLE hidden (LIKE plain INCLUDING ALL);
            INSERT INTO plain VALUES (1, 'name', 'secret'); INSERT INTO parted TABLE plain; INSERT INTO hidden VALUES (2, 'secret', '')""";

    @RegisterExtension
    final SyncPair pair = new SyncPair();

    private final List<Object> names = new ArrayList<>();

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            plain  | false | ALTER TABLE plain RENAME name TO old; ALTER TABLE plain RENAME secret TO name
            plain  | true  | ALTER TABLE plain RENAME name TO old; ALTER TABLE plain RENAME secret TO name
            plain  | false | ALTER TABLE plain DROP name, ADD name text DEFAULT 'new'
            plain  | true  | DROP TABLE plain; ALTER TABLE hidden RENAME TO plain
            plain  | true  | TRUNCATE plain
            parted | false | ALTER TABLE parted DROP name; ALTER TABLE parted RENAME secret TO name
            parted | false | ALTER TABLE parted ATTACH PARTITION hidden FOR VALUES IN (2)
            parted | false | ALTER TABLE parted DETACH PARTITION part
            parted | false | TRUNCATE part
            """)
    void aTableIsNotReadIfItsQueryWouldFindOtherValues(String table, boolean together, String ddl) {
        assertThatThrownBy(() -> readAfter(table, together, ddl)).isInstanceOf(Snapshot.Outdated.class);
        assertThat(names).isEmpty();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            plain  | true  | ALTER TABLE plain ADD more text DEFAULT 'new'
            parted | false | CREATE TABLE later PARTITION OF parted FOR VALUES IN (3); INSERT INTO parted VALUES (3, 'new')
            """)
    void aNewColumnOrPartitionLeavesTheReadAlone(String table, boolean together, String ddl) {
        readAfter(table, together, ddl);
        assertThat(names).containsExactly("name");
    }

    private void readAfter(String name, boolean together, String ddl) {
        pair.source.execute(TABLES);
        try (LiveSource source = PostgresSource.open(
                pair.settings(),
                table -> table.name().equals(name),
                FilterFunctions.NONE,
                new PgOutputReader(pair.settings()))) {
            List<SourceTable> tables = source.describe().tables();
            try (Snapshot snapshot = source.snapshot(tables)) {
                pair.source.execute(ddl);
                Runnable read = () -> snapshot.split(tables.get(0), List.of("name"), false, 1)
                        .get(0)
                        .read(row -> names.add(row.get(0)));
                if (together) {
                    snapshot.readTogether(tables, read);
                } else {
                    read.run();
                }
            }
        }
    }
}
