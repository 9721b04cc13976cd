package io.copysync.cutover;

import io.copysync.config.Settings;
import io.copysync.migrate.MigrationCheck;
import io.copysync.migrate.postgres.DumpComparison;
import io.copysync.migrate.postgres.SourceDump;
import io.copysync.pipeline.Quantities;
import io.copysync.shape.ShapeRules;
import io.copysync.target.TargetSession;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The last comparison of the two schemas. It has something to compare only where the target is to equal a dump. */
final class SchemaVerification {
    private static final String DOING = "Cannot compare the target's schema with the source's";

    private final TargetSession session;
    private final SourceDump dump;
    private @Nullable DumpComparison comparison;
    private List<String> own = List.of();

    SchemaVerification(TargetSession session, SourceDump dump) {
        this.dump = dump;
        this.session = session;
    }

    /** Begins to read both schemas in the background, unless it has. */
    void start() {
        Settings settings = session.settings();
        if (comparison == null && MigrationCheck.isDump(settings)) {
            comparison = session.call(
                    DOING,
                    () -> new DumpComparison(
                            settings, new ShapeRules(settings)::wouldInclude, dump, session.connection()));
        }
    }

    /**
     * Returns nothing unless it was started.
     *
     * @param expected tells by its id whether an object is known to differ for now
     */
    List<String> differences(Predicate<String> expected) {
        DumpComparison started = comparison;
        if (started == null) {
            return List.of();
        }
        DumpComparison.Result result = session.call(DOING, () -> started.result(session.connection()));
        own = result.own().stream().filter(expected.negate()).toList();
        List<String> differences = new ArrayList<>();
        result.differences().stream()
                .filter(difference -> !expected.test(difference.id()) && !expected.test(difference.owner()))
                .forEach(difference -> differences.add(difference.toString()));
        if (!differences.isEmpty()) {
            differences.add(
                    "Make these equal in the target, or accept them by their names:  --set 'target.skip-objects=NAME,...'");
        }
        return differences;
    }

    /** What a person should know, although it is no difference. */
    List<String> notes() {
        return own.isEmpty() ? List.of() : List.of("Only the target has: " + Quantities.names(own) + ".");
    }
}
