package io.copysync.target.yugabyte;

import static java.util.stream.Collectors.joining;

import io.copysync.postgres.SqlErrors;
import io.copysync.target.Stages;
import io.copysync.target.TargetSession;
import io.copysync.target.TargetTransaction;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Creates each stage before the transaction that asks for it. A rollback does not remove one. A stage that has refused a
 * wide row is replaced by one of the {@link StoredStages}.
 */
final class PreparedStages implements Stages {
    /** What a sync's sessions have learnt about their stages. Any thread may use it. */
    static final class Needs {
        /** The stages that a transaction has lacked. One that is too large to be redone from memory gets them in the next run. */
        private final Set<Shape> missed = ConcurrentHashMap.newKeySet();

        private final Set<Shape> wide = ConcurrentHashMap.newKeySet();
        private final StoredStages stored = new StoredStages();
    }

    private record Stage(String name, boolean temporary) {}

    private final TargetSession session;
    private final Needs needs;
    private final Map<Shape, Stage> stages = new HashMap<>();
    private final Set<Shape> used = new HashSet<>();

    /** The stages that were used since the last commit. A failure may be explained only after its rollback. */
    private final Set<Shape> suspects = new HashSet<>();

    PreparedStages(TargetSession session, Needs needs) {
        this.session = session;
        this.needs = needs;
    }

    @Override
    public String empty(String purpose, String columns, List<String> joinedOn, long rows) throws SQLException {
        TargetTransaction transaction = session.transaction();
        Shape shape = shape(purpose, columns);
        Stage stage = stages.get(shape);
        if (stage == null) {
            needs.missed.add(shape);
            throw new DdlNeeded(() -> create(shape));
        }
        suspects.add(shape);
        if (!used.add(shape)) {
            transaction.send("DELETE FROM " + stage.name);
        }
        return stage.name;
    }

    @Override
    public void prepare(String purpose, String columns) throws SQLException {
        create(shape(purpose, columns));
    }

    @Override
    public void prepareWide(String purpose, String columns) throws SQLException {
        needs.wide.add(shape(purpose, columns));
        prepare(purpose, columns);
    }

    @Override
    public SQLException explain(SQLException failure) {
        List<Shape> atFault = List.of();
        if (SqlErrors.isRowTooBig(failure)) {
            // Only a COPY names its table. Otherwise any temp table may have been meant.
            List<Shape> named = suspects(true, failure);
            atFault = named.isEmpty()
                    ? suspects.stream().filter(this::isTemporary).toList()
                    : named;
            needs.wide.addAll(atFault);
        } else if (SqlErrors.state(failure).equals("42P01")) {
            atFault = suspects(false, failure);
            atFault.forEach(stages::remove);
        }
        if (atFault.isEmpty()) {
            return failure;
        }
        List<Shape> replaced = atFault;
        needs.missed.addAll(replaced);
        return new DdlNeeded(() -> {
            for (Shape shape : replaced) {
                create(shape);
            }
        });
    }

    @Override
    public void prepareMissed() throws SQLException {
        for (Shape shape : List.copyOf(needs.missed)) {
            try {
                create(shape);
            } catch (SQLException e) {
                // One of its types may have been dropped since.
                if (!SqlErrors.state(e).matches("42704|3F000")) {
                    throw e;
                }
                session.rollback();
                needs.missed.remove(shape);
            }
        }
    }

    @Override
    public void committing() {
        for (Shape shape : used) {
            Stage stage = stages.get(shape);
            if (stage != null && !stage.temporary) {
                session.transaction().send("DELETE FROM " + stage.name);
            }
        }
    }

    @Override
    public void ended(boolean committed) {
        used.clear();
        if (committed) {
            suspects.clear();
        }
    }

    @Override
    public void drop() throws SQLException {
        if (!stages.isEmpty()) {
            session.schema()
                    .alter(stages.values().stream()
                            .map(Stage::name)
                            .collect(joining(", ", "DROP TABLE IF EXISTS ", "")));
            stages.clear();
        }
    }

    private static Shape shape(String purpose, String columns) {
        return new Shape(purpose, columns, "", "");
    }

    private boolean isTemporary(Shape shape) {
        Stage stage = stages.get(shape);
        return stage != null && stage.temporary;
    }

    private List<Shape> suspects(boolean temporary, SQLException namedIn) {
        return stages.entrySet().stream()
                .filter(entry -> suspects.contains(entry.getKey())
                        && entry.getValue().temporary == temporary
                        && StoredStages.isNamedIn(namedIn, entry.getValue().name))
                .map(Map.Entry::getKey)
                .toList();
    }

    /** A stage gets a new name for each try, since one whose creation has failed may be left unusable. */
    private void create(Shape shape) throws SQLException {
        boolean wide = needs.wide.contains(shape);
        Stage present = stages.get(shape);
        if (present != null && !(wide && present.temporary)) {
            return;
        }
        session.schema().change(() -> {
            Stage stage = new Stage(wide ? session.state().newStageName() : Stages.newName(), !wide);
            if (present != null) {
                stages.remove(shape);
                session.execute("DROP TABLE IF EXISTS " + present.name);
                session.commit();
            }
            if (wide) {
                needs.stored.sweep(session);
            }
            session.execute(
                    wide ? "CREATE TABLE %s (%s)".formatted(stage.name, shape.columns()) : shape.creation(stage.name));
            session.commit();
            stages.put(shape, stage);
        });
    }
}
