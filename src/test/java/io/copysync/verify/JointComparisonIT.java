package io.copysync.verify;

import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.testing.SyncPair;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class JointComparisonIT {
    @RegisterExtension
    final SyncPair pair = new SyncPair();

    @Test
    void eachDifferenceAmongManySmallTablesIsFound() {
        pair.both("""
                DO $$ BEGIN FOR i IN 1..120 LOOP
                  EXECUTE format('CREATE TABLE t%s (id int PRIMARY KEY, v text); INSERT INTO t%1$s SELECT generate_series(1, %1$s %% 4)', i);
                END LOOP; END $$;
                CREATE TABLE long (id int PRIMARY KEY); INSERT INTO long SELECT generate_series(1, 10500)""");
        pair.target.execute("""
                UPDATE t1 SET v = ''; DELETE FROM t119 WHERE id = 2; INSERT INTO t8 VALUES (1); UPDATE long SET id = 0 WHERE id = 10500;
                ALTER TABLE t50 DROP v""");
        List<Verdict> verdicts = new Verification(pair.settings(), Verification.USUAL_PAUSE)
                .compare(List.of())
                .tables();
        assertThat(verdicts.stream()
                        .filter(verdict -> !verdict.isEqual())
                        .map(verdict -> verdict.table().name()))
                .containsExactlyInAnyOrder("t1", "t119", "t8", "long", "t50");
        assertThat(verdicts)
                .hasSize(121)
                .filteredOn(verdict -> verdict.table().name().equals("t7"))
                .extracting(Verdict::rows)
                .containsExactly(3L);
    }
}
