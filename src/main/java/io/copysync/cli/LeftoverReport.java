package io.copysync.cli;

import io.copysync.cleanup.Leftover;
import io.copysync.config.ValueType;
import java.io.PrintWriter;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** How {@code status} and {@code verify} show what a sync no longer feeds. */
final class LeftoverReport {
    private LeftoverReport() {}

    static void print(List<Leftover> leftovers, PrintWriter out) {
        if (leftovers.isEmpty()) {
            return;
        }
        out.println();
        out.println("Left over in the target, and no longer fed:");
        for (Leftover leftover : leftovers) {
            String obstacle = leftover.obstacle();
            out.println("    " + Reports.line(leftover.name() + (obstacle == null ? "" : ". " + obstacle)));
        }
        if (leftovers.stream().anyMatch(leftover -> leftover.obstacle() == null)) {
            out.println("To remove what this sync made:  copysync prune");
        }
    }

    static List<Map<String, @Nullable Object>> fields(List<Leftover> leftovers) {
        return leftovers.stream()
                .map(leftover -> Reports.fields(
                        "kind", ValueType.word(leftover.kind()),
                        "table", leftover.table().toString(),
                        "origin", leftover.origin(),
                        "column", leftover.column(),
                        "obstacle", leftover.obstacle()))
                .toList();
    }
}
