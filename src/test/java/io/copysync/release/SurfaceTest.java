package io.copysync.release;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.util.Set;
import java.util.SortedSet;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;

class SurfaceTest {
    /** The default has its upgrade step in the changelog. The docs never showed these two methods. */
    private static final Set<String> CHANGED = Set.of(
            "setting target.writers defaults to '1'",
            "member io.copysync.event.TableName io.copysync.event.Table.slot()",
            "member static io.copysync.event.TableName io.copysync.event.Table.slot(io.copysync.event.TableName,java.lang.String)");

    @ParameterizedTest
    @FieldSource("io.copysync.release.Stored#RELEASES")
    void everySignatureCommandFlagAndSettingOfTheReleaseIsStillThere(String release) throws Exception {
        SortedSet<String> present = Surface.describe();
        assertThat(Files.readAllLines(Stored.DATA.resolve(release).resolve("surface.txt")))
                .hasSizeGreaterThan(100)
                .filteredOn(fact -> !present.contains(fact) && !CHANGED.contains(fact))
                .as("what the release has and this version lacks")
                .isEmpty();
    }
}
