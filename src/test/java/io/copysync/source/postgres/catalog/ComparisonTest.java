package io.copysync.source.postgres.catalog;

import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.event.Column;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

class ComparisonTest {
    private static final CatalogTable.Partition FIRST = new CatalogTable.Partition(10, "5/10", true, 5);

    @Test
    void differencesThatLeaveRowsAloneNeedNoCopy() {
        assertThat(reason(table -> table.fileNode = 2)).isNull();
        assertThat(reason(table -> table.put(3, Column.of("w", "text")))).isNull();
        assertThat(reason(table -> table.drop(2))).isNull();
        assertThat(reason(table -> table.stamps.add("21=new"))).isNull();
        assertThat(reason(table -> table.partitions.add(new CatalogTable.Partition(11, "6/11", true, 6))))
                .isNull();
    }

    @Test
    void everyOtherDifferenceNeedsOne() {
        assertThat(reason(table -> table.put(2, Column.of("v", "text")).fileNode = 2))
                .contains("rewritten");
        assertThat(reason(table -> table.put(2, Column.of("v", "integer")))).contains("values of v");
        assertThat(reason(table -> table.put(3, Column.of("w", "text")).drop(3)))
                .contains("added and dropped");
        assertThat(reason(table -> table.put(1, Column.of("id", "integer")).put(2, Column.of("v", "text"))))
                .contains("ATTACH");
        assertThat(reason(table -> table.partitions.set(0, new CatalogTable.Partition(10, "6/10", false, 5))))
                .contains("partition");
        assertThat(reason(table -> table.partitions.add(new CatalogTable.Partition(11, "6/11", false, 6))))
                .contains("partition");
        assertThat(reason(table -> table.key = new CatalogTable.Key(List.of("id"), true, "77")))
                .contains("key");
        assertThat(reason(table -> table.membership = "again")).contains("publication");
        assertThat(reason(table -> table.stamps.set(0, Stamp.STORAGE.of(2)))).contains("UNLOGGED");
        assertThat(reason(table -> table.stamps.set(1, "20=renamed"))).contains("types");
    }

    @Test
    void aRenamedColumnIsReportedAndOlderRowsStayInDoubtUntilTheSurveysPosition() {
        TableSketch table = new TableSketch();
        CatalogTable before = table.build();
        Comparison renamed = table.put(2, Column.of("w", "text")).since(before);
        assertThat(renamed.renamed()).isEqualTo(Map.of("v", "w"));
        assertThat(renamed.copyAgain()).isNull();
        assertThat(renamed.fingerprint().changedAt()).isEqualTo(200);
    }

    @Test
    void aFingerprintOfTheFirstReleaseNeedsNoCopy() {
        Fingerprint stored = Fingerprint.parse("""
                {"fileNode":1,"columns":{"1":{"name":"id","type":"integer","typeOid":23,"stamp":"1"},
                "2":{"name":"v","type":"text","typeOid":25,"stamp":"2"}},"key":[1],"keyStamp":"","partitions":{},
                "membership":"published","typeStamps":["20=a"],"numbers":{"carried":[1,2],"last":2},
                "baseline":{"carried":[1,2],"last":2},"changedAt":0}""");
        TableSketch table =
                new TableSketch().put(2, Column.of("v", "text"), List.of(new CatalogTable.Label(20, "a", false)));
        table.stamps.addAll(List.of("20@7", Stamp.STORAGE.of(1)));
        Comparison upgraded = Comparison.of(table.build(), stored, 1, 100L, 200);
        assertThat(upgraded.copyAgain()).isNull();
        assertThat(upgraded.fingerprint().baseline().labels()).containsExactly(20L);
    }

    @Test
    void aPartitionMayBeCreatedByItsTransactionOrThatOnesParentAlsoWhereIdsWrap() {
        assertThat(List.of(4, 5, 6)).filteredOn(FIRST::mayBeCreatedBy).containsExactly(4, 5);
        assertThat(FIRST.mayBeCreatedBy(-2)).isTrue();
        assertThat(new CatalogTable.Partition(10, "", true, 0xFFFF_FFFEL).mayBeCreatedBy(5))
                .isFalse();
    }

    @Test
    void oneReadOfTheCatalogCoversEveryEarlierCommit() {
        CatalogTable table = new TableSketch().build();
        List<Long> reads = new ArrayList<>();
        CatalogWatch watch =
                new CatalogWatch(new Catalog.View(Map.of(1L, table), 100, 100, transaction -> true), oid -> {
                    reads.add(oid);
                    return new Catalog.View(Map.of(1L, table), 500, 500, transaction -> true);
                });
        for (long commit = 0; commit < 500; commit++) {
            assertThat(watch.fitsAt(1, commit, 7)).isTrue();
        }
        assertThat(reads).containsExactly(1L);
    }

    @Test
    void aReadThatDoesNotSeeTheTransactionYetIsRepeated() {
        Map<Long, CatalogTable> tables = Map.of(1L, new TableSketch().build());
        Catalog.View early = new Catalog.View(tables, 100, 100, transaction -> false);
        Iterator<Catalog.View> reads = List.of(early, new Catalog.View(Map.of(), 100, 100, transaction -> true))
                .iterator();

        assertThat(new CatalogWatch(early, oid -> reads.next()).fitsAt(1, 50, 7))
                .isFalse();
        assertThat(reads.hasNext()).isFalse();
    }

    private static String reason(Consumer<TableSketch> change) {
        TableSketch table = new TableSketch();
        table.partitions.add(FIRST);
        table.stamps.addAll(List.of(Stamp.STORAGE.of(1), "20=old"));
        CatalogTable before = table.build();
        change.accept(table);
        return table.since(before).copyAgain();
    }
}
