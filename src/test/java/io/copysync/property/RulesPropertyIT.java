package io.copysync.property;

import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.property.Databases.Engine;
import java.util.EnumSet;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Masks, filters, exclusions and history hold through every kind of schema change, careless commands and restarts. */
class RulesPropertyIT {
    private static final int ROUNDS = 5;

    static Stream<Arguments> trials() {
        return Trial.seeds(3)
                .boxed()
                .flatMap(seed -> Stream.of(Engine.values()).map(engine -> Arguments.of(engine, seed)));
    }

    @ParameterizedTest(name = "{0}, seed {1}")
    @MethodSource("trials")
    void noHiddenValueLeaksAndHistoryHasEveryState(Engine engine, long seed) throws Exception {
        // A table that leaves its rules' reach stops a sync with history, and is pending in any other.
        boolean history = seed % 3 != 0;
        EnumSet<Feature> features =
                EnumSet.of(Feature.MASKS, Feature.FILTER, history ? Feature.HISTORY : Feature.AUDIT);
        try (Trial trial = new Trial(engine, features, List.of(RandomSchema.Change.values()), seed)) {
            assertThat(trial.run(ROUNDS)).as("past states compared").isGreaterThanOrEqualTo(history ? ROUNDS : 0);
        }
    }
}
