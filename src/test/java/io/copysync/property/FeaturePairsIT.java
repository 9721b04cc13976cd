package io.copysync.property;

import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.property.Databases.Engine;
import io.copysync.property.RandomSchema.Change;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Every pair of features is right together, or is refused. Each seed draws a few sets of features in which all pairs meet. */
class FeaturePairsIT {
    private static final int ROUNDS = 3;
    private static final List<Change> CHANGES =
            List.of(Change.ADD_COLUMN, Change.DROP_COLUMN, Change.RENAME_COLUMN, Change.WIDEN_COLUMN);

    static Stream<Arguments> trials() {
        return Trial.seeds(1).boxed().flatMap(seed -> {
            List<Arguments> trials = new ArrayList<>();
            for (Set<Feature> features : coveringSets(new Random(seed * 1_000_003))) {
                Engine engine = (seed + trials.size()) % 3 == 0 ? Engine.MARIADB : Engine.POSTGRESQL;
                trials.add(Arguments.of(engine, features, seed * 100 + trials.size()));
            }
            return trials.stream();
        });
    }

    static Stream<Set<Feature>> refused() {
        return Feature.REFUSED.stream();
    }

    @ParameterizedTest(name = "{0} with {1}, trial {2}")
    @MethodSource("trials")
    void theTargetMatchesTheModel(Engine engine, Set<Feature> features, long seed) throws Exception {
        try (Trial trial = new Trial(engine, features, CHANGES, seed)) {
            trial.run(ROUNDS);
        }
    }

    @ParameterizedTest
    @MethodSource("refused")
    void aPairThatCannotWorkIsRefused(Set<Feature> pair) throws Exception {
        try (Trial trial = new Trial(Engine.POSTGRESQL, pair, CHANGES, 1)) {
            assertThat(trial.start().exit()).isIn(2, 3);
        }
    }

    /** Sets of features that go together, such that every two which do are in some set. */
    private static List<Set<Feature>> coveringSets(Random random) {
        List<Set<Feature>> unmet = new ArrayList<>();
        for (Feature one : Feature.values()) {
            EnumSet.allOf(Feature.class).stream()
                    .filter(other -> one.compareTo(other) < 0 && one.goesWith(other))
                    .forEach(other -> unmet.add(EnumSet.of(one, other)));
        }
        Collections.shuffle(unmet, random);
        List<Set<Feature>> sets = new ArrayList<>();
        // One feature can hide another's fault, so some seeds have small sets.
        int largest = random.nextBoolean() ? 6 : Feature.values().length;
        while (!unmet.isEmpty()) {
            Set<Feature> set = EnumSet.noneOf(Feature.class);
            for (Set<Feature> pair : unmet) {
                if (set.size() < largest
                        && pair.stream().allMatch(feature -> set.stream().allMatch(feature::goesWith))) {
                    set.addAll(pair);
                }
            }
            unmet.removeIf(set::containsAll);
            sets.add(set);
        }
        return sets;
    }
}
