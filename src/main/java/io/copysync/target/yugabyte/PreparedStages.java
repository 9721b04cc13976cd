package io.copysync.target.yugabyte;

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

/** Creates each stage before the transaction that asks for it. A rollback does not remove one. */
final class PreparedStages implements Stages {
    private final TargetSession session;
    private final Map<Shape, String> names = new HashMap<>();
    private final Set<Shape> used = new HashSet<>();

    /** The stages that a transaction has lacked. One that is too large to be redone from memory gets them in the next run. */
    private final Set<Shape> missed;

    PreparedStages(TargetSession session, Set<Shape> missed) {
        this.session = session;
        this.missed = missed;
    }

    @Override
    public String empty(String purpose, String columns, List<String> joinedOn, long rows) throws SQLException {
        TargetTransaction transaction = session.transaction();
        Shape shape = new Shape(purpose, columns, "");
        String name = names.get(shape);
        if (name == null) {
            missed.add(shape);
            throw new DdlNeeded(() -> create(shape));
        }
        if (!used.add(shape)) {
            transaction.send("DELETE FROM " + name);
        }
        return name;
    }

    @Override
    public void prepare(String purpose, String columns) throws SQLException {
        create(new Shape(purpose, columns, ""));
    }

    @Override
    public void prepareMissed() throws SQLException {
        for (Shape shape : List.copyOf(missed)) {
            try {
                create(shape);
            } catch (SQLException e) {
                // One of its types may have been dropped since.
                if (!SqlErrors.state(e).matches("42704|3F000")) {
                    throw e;
                }
                session.rollback();
                missed.remove(shape);
            }
        }
    }

    @Override
    public void ended(boolean committed) {
        used.clear();
    }

    @Override
    public void drop() throws SQLException {
        if (!names.isEmpty()) {
            session.schema().alter("DROP TABLE IF EXISTS " + String.join(", ", names.values()));
            names.clear();
        }
    }

    /** A stage gets a new name for each try, since one whose creation has failed may be left unusable. */
    private void create(Shape shape) throws SQLException {
        if (!names.containsKey(shape)) {
            session.schema().change(() -> {
                String name = Stages.newName();
                session.execute(shape.creation(name));
                session.commit();
                names.put(shape, name);
            });
        }
    }
}
