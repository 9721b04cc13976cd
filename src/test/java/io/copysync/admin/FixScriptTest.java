package io.copysync.admin;

import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.event.Finding;
import java.util.List;
import org.junit.jupiter.api.Test;

class FixScriptTest {
    @Test
    void eachServerGetsItsOwnStatementsOnce() {
        Finding grant = Finding.problem("No right.", "Run on the source:  GRANT a TO b;\nor leave it out:  --set x=y;");
        Finding role = Finding.problem(
                "No role.", "Run on the target:  CREATE ROLE \"a;\nb\"; GRANT c TO d;\n  GRANT e TO f;");
        assertThat(runnable(FixScript.Server.SOURCE, grant, role, grant)).containsExactly("GRANT a TO b;");
        assertThat(runnable(FixScript.Server.TARGET, grant, role))
                .containsExactly("CREATE ROLE \"a;", "b\";", "GRANT c TO d;", "GRANT e TO f;");
    }

    @Test
    void whatRemovesDataOrIsOnlyAdviceForTheSourceIsAComment() {
        Finding empties = Finding.problem("Unfit.", "Run on the source:  GRANT a TO b; DELETE FROM t;");
        Finding advice =
                Finding.warning("No cap.", "Run on the source, with a size that fits:  ALTER SYSTEM SET x = '5';");
        assertThat(runnable(FixScript.Server.SOURCE, empties, advice)).isEmpty();
        assertThat(FixScript.of(List.of(empties, advice), FixScript.Server.SOURCE))
                .contains("-- DELETE FROM t;", "-- ALTER SYSTEM SET x = '5';");
    }

    @Test
    void aRightThatOnlyTheCutoverNeedsIsGranted() {
        Finding warning = Finding.warning("Cannot see writers.", "Run on the source:  GRANT PROCESS ON *.* TO b;");

        assertThat(runnable(FixScript.Server.SOURCE, warning)).containsExactly("GRANT PROCESS ON *.* TO b;");
    }

    @Test
    void aNameNeverBecomesAStatement() {
        Finding broken = Finding.problem("t\rGRANT a TO b;\nGRANT c TO d; lacks a key.", "Give it one.");
        Finding forged = Finding.problem("t", "Run on the source:  GRANT a TO b;\nRun on the source:  GRANT c TO d;");
        assertThat(runnable(FixScript.Server.SOURCE, broken, forged)).isEmpty();
    }

    private static List<String> runnable(FixScript.Server server, Finding... findings) {
        return FixScript.of(List.of(findings), server)
                .lines()
                .filter(line -> !line.isEmpty() && !line.startsWith("--"))
                .toList();
    }
}
