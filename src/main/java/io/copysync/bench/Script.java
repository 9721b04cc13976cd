package io.copysync.bench;

import io.copysync.bench.ScriptStep.Kind;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;

/** The changes that every method makes, the same in every run, and the rows that they must leave. */
final class Script {
    static final int ABSENT = -1;

    private final int firstRows;
    private final List<ScriptStep> steps = new ArrayList<>();
    private final int[] versions;
    private final Random random = new Random(1);

    /** The ids of the rows that exist, in the first {@link #liveRows} places. */
    private final int[] live;

    private int liveRows;
    private int nextId;

    Script(Workload workload, int changes) {
        firstRows = switch (workload) {
            case INSERTS -> 0;
            case DELETES -> 2 * changes;
            case UPDATES, MIX, HOT -> changes;
        };
        versions = new int[firstRows + changes];
        Arrays.fill(versions, firstRows, versions.length, ABSENT);
        live = IntStream.range(0, versions.length).toArray();
        liveRows = firstRows;
        nextId = firstRows;
        while (steps.size() < changes) {
            switch (workload) {
                case INSERTS -> insert();
                case UPDATES -> add(Kind.UPDATE, takeLive());
                case DELETES -> add(Kind.DELETE, takeLive());
                case HOT -> add(Kind.UPDATE, random.nextInt(Math.max(1, changes / 100)));
                case MIX -> mix();
            }
        }
    }

    /** The table starts with the ids below this, at version 0. */
    int firstRows() {
        return firstRows;
    }

    /** By id, the version that a row ends with, or {@link #ABSENT}. */
    int[] lastVersions() {
        return versions.clone();
    }

    /** The steps of one of several connections, which share no row. No id comes back after its delete. */
    List<ScriptStep> share(int connection, int connections) {
        return steps.stream()
                .filter(step -> step.id() % connections == connection)
                .toList();
    }

    private void mix() {
        switch (random.nextInt(5)) {
            case 0, 1 -> insert();
            case 2, 3 -> add(Kind.UPDATE, live[random.nextInt(liveRows)]);
            default -> add(Kind.DELETE, takeLive());
        }
    }

    private void insert() {
        live[liveRows++] = nextId;
        add(Kind.INSERT, nextId++);
    }

    private int takeLive() {
        int place = random.nextInt(liveRows);
        int id = live[place];
        live[place] = live[--liveRows];
        return id;
    }

    private void add(Kind kind, int id) {
        steps.add(new ScriptStep(kind, id, steps.size() + 1));
        versions[id] = kind == Kind.DELETE ? ABSENT : steps.size();
    }
}
