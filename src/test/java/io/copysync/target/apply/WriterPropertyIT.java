package io.copysync.target.apply;

import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.config.Settings;
import io.copysync.merge.ApplyMode;
import io.copysync.merge.Histories;
import io.copysync.postgres.Sql;
import io.copysync.target.Target;
import io.copysync.target.TargetSession;
import io.copysync.target.tables.TargetTables;
import io.copysync.target.wiring.Engines;
import io.copysync.testing.Database;
import java.sql.SQLException;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.lifecycle.AfterProperty;
import net.jqwik.api.lifecycle.BeforeProperty;

class WriterPropertyIT {
    /** Each takes another way through the writer. */
    enum Shape {
        PLAIN("id int PRIMARY KEY, a int, b int"),
        NO_INDEX("id int, a int, b int"),
        OWN_COLUMN("id int PRIMARY KEY, a int, b int, own text"),
        FIRING("id int PRIMARY KEY, a int, b int, own int REFERENCES public.t");

        final String columns;

        Shape(String columns) {
            this.columns = columns;
        }
    }

    /** How a few rows reach their statement, and a dialect that sends them so. */
    enum Path {
        ARRAY("postgresql"),
        COPY("zedstore");

        final String dialect;

        Path(String dialect) {
            this.dialect = dialect;
        }
    }

    private Database database;
    private final Map<Path, Target> targets = new EnumMap<>(Path.class);
    private final Map<Path, TargetSession> sessions = new EnumMap<>(Path.class);

    @BeforeProperty
    void connect() {
        database = Database.target();
        for (Path path : Path.values()) {
            Settings settings = Settings.of(Map.of("target.url", database.url(), "target.dialect", path.dialect));
            targets.put(path, Target.open(settings, Engines.newResources().firingTriggers()));
            sessions.put(path, targets.get(path).session());
        }
    }

    @AfterProperty
    void disconnect() {
        sessions.values().forEach(TargetSession::close);
        targets.values().forEach(Target::close);
        database.close();
    }

    @Property(seed = "20261225", tries = 500)
    void aWrittenBatchHasTheEffectOfItsChangesOneByOne(
            @ForAll long seed, @ForAll ApplyMode mode, @ForAll Shape shape, @ForAll Path path) throws SQLException {
        TargetSession session = sessions.get(path);
        Histories.History history = Histories.keyed(new Random(seed), mode);
        BatchWriter writer = Engines.writer(session, new TargetTables(session), session.readCheckpoints(), mode);
        try {
            session.execute("CREATE TABLE public.t (" + shape.columns + ")");
            for (Map.Entry<Integer, List<Integer>> row : history.before().entrySet()) {
                Sql.update(
                        session.connection(),
                        "INSERT INTO public.t VALUES (?, ?, ?)",
                        row.getKey(),
                        row.getValue().get(0),
                        row.getValue().get(1));
            }
            writer.write(List.of(new Step.Piece(history.changes())), folded -> {});
            assertThat(Sql.list(
                            session.connection(),
                            "SELECT * FROM public.t ORDER BY id",
                            row -> Map.entry(row.getInt(1), List.of(row.getInt(2), row.getInt(3)))))
                    .as("%s then %s", history.before(), history.changes())
                    .containsExactlyElementsOf(history.after().entrySet());
        } finally {
            writer.rollback();
        }
    }
}
