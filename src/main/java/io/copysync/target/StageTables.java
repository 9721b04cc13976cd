package io.copysync.target;

import static java.util.stream.Collectors.joining;

import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Creates each stage in the first transaction that asks for it. */
final class StageTables implements Stages {
    /** A stage that has had this many rows is emptied by TRUNCATE, so that its next use does not read dead rows. */
    private static final long MANY_ROWS = 5_000;

    /** A commit locks and truncates every stage, so only this many are kept from one transaction to the next. */
    private static final int MAX_KEPT = 500;

    private static final class Stage {
        final String name = Stages.newName();
        boolean surelyExists;
        boolean used;
        long rowsPut;
    }

    private final TargetSession session;

    /** The least recently used come first. */
    private final Map<Shape, Stage> byShape = new LinkedHashMap<>(16, 0.75f, true);

    StageTables(TargetSession session) {
        this.session = session;
    }

    @Override
    public String empty(String purpose, String columns, List<String> joinedOn, long rows) throws SQLException {
        TargetTransaction transaction = session.transaction();
        Shape shape = new Shape(
                purpose,
                columns,
                session.dialect().heapStorage(),
                session.dialect().distribution(joinedOn));
        Stage stage = byShape.computeIfAbsent(shape, same -> new Stage());
        if (!stage.surelyExists) {
            transaction.send(shape.creation(stage.name));
            stage.surelyExists = true;
        }
        if (stage.used) {
            boolean truncate = stage.rowsPut >= MANY_ROWS;
            transaction.send((truncate ? "TRUNCATE " : "DELETE FROM ") + stage.name);
            stage.rowsPut = truncate ? 0 : stage.rowsPut;
        }
        stage.used = true;
        stage.rowsPut += rows;
        return stage.name;
    }

    @Override
    public void committing() throws SQLException {
        dropOldest(byShape.size() - MAX_KEPT);
    }

    /** A rollback may have undone a stage's creation or brought its rows back. */
    @Override
    public void rolledBack() {
        byShape.values().stream().filter(stage -> stage.used).forEach(stage -> stage.surelyExists = false);
    }

    @Override
    public void ended(boolean committed) {
        if (!committed) {
            rolledBack();
            return;
        }
        for (Stage stage : byShape.values()) {
            stage.used = false;
            stage.rowsPut = 0;
        }
    }

    @Override
    public void drop() throws SQLException {
        dropOldest(byShape.size());
    }

    private void dropOldest(int count) throws SQLException {
        if (count > 0) {
            List<Stage> oldest = byShape.values().stream().limit(count).toList();
            session.execute(
                    oldest.stream().map(stage -> stage.name).collect(joining(", ", "DROP TABLE IF EXISTS ", "")));
            byShape.values().removeAll(oldest);
        }
    }
}
