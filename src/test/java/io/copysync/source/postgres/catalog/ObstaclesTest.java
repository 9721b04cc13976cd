package io.copysync.source.postgres.catalog;

import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.event.Column;
import io.copysync.event.TableName;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ObstaclesTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            18 | VIRTUAL           | d | id | none
            18 | VIRTUAL           | f | id | REPLICA IDENTITY DEFAULT
            18 | VIRTUAL           | f |    | Give it a primary key
            18 | VIRTUAL           | d |    | Give it a primary key
            18 | STORED_AND_LOGGED | f |    | none
            18 | STORED_AND_LOGGED | d | g  | none
            18 | STORED            | d | g  | publish_generated_columns
            17 | STORED            | f | id | none
            17 | STORED            | f | g  | none
            17 | STORED            | d | g  | REPLICA IDENTITY FULL
            """)
    void aTableIsPendingIfItsIdentityHasAColumnThatTheLogLacks(
            int version, CatalogTable.Computed computed, String identity, String key, String fix) {
        RelationRow table = new RelationRow(
                1,
                1,
                new TableName("public", "t"),
                "r",
                2,
                new RelationRow.Identity(identity, key == null ? List.of() : List.of(key), ""),
                new RelationRow.Storage(true, 1, 0, "", false, 0),
                new RelationRow.Access("me", "me", true, true, false),
                new RelationRow.Membership("published", false, true, true, null));
        CatalogTable.Attribute generated = new CatalogTable.Attribute(
                2,
                Column.of("g", "integer"),
                new CatalogTable.ValueType(23, "int4", List.of(), false),
                computed,
                "",
                false);
        Obstacles obstacles = new Obstacles(
                new PartitionTree(table, List.of(table)),
                List.of(generated),
                new PublicationName("own", true),
                version);
        assertThat(obstacles.first().orElse("none")).contains(fix);
    }
}
