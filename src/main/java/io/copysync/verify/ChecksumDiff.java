package io.copysync.verify;

import static java.util.Objects.requireNonNull;

import io.copysync.event.TableName;
import io.copysync.support.Threads;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Compares two sides' checksums, then the rows of only those ranges that differ. */
final class ChecksumDiff {
    private static final int EXAMPLES_PER_KIND = 5;

    private final RowDigests source;
    private final RowDigests target;
    private final boolean keepsOwnRows;
    private final Map<Verdict.Kind, Long> counts = new EnumMap<>(Verdict.Kind.class);
    private final List<Verdict.Example> examples = new ArrayList<>();
    private long kept;

    ChecksumDiff(RowDigests source, RowDigests target, boolean keepsOwnRows) {
        this.source = source;
        this.target = target;
        this.keepsOwnRows = keepsOwnRows;
    }

    Verdict compare(TableName table, ChecksumRanges ranges) {
        CompletableFuture<Map<Long, RowDigests.Checksum>> inTarget =
                source.connection().equals(target.connection())
                        ? CompletableFuture.completedFuture(target.checksums(ranges))
                        : Threads.supply("copysync-verify", () -> target.checksums(ranges));
        Map<Long, RowDigests.Checksum> wanted = source.checksums(ranges);
        Map<Long, RowDigests.Checksum> found = Threads.await("The comparison", inTarget);

        Set<Long> differing = new TreeSet<>(wanted.keySet());
        differing.addAll(found.keySet());
        differing.removeIf(range -> Objects.equals(wanted.get(range), found.get(range)));
        if (!differing.isEmpty()) {
            merge(source.entries(ranges, differing), target.entries(ranges, differing));
            if (counts.isEmpty() && kept == 0) {
                return Verdict.notCompared(table, "Its checksums differ, yet no row does. An index may be damaged.");
            }
        }
        examples.sort(Comparator.comparing(Verdict.Example::kind).thenComparing(Verdict.Example::key));
        return new Verdict(
                table,
                wanted.values().stream().mapToLong(RowDigests.Checksum::rows).sum(),
                counts.getOrDefault(Verdict.Kind.MISSING, 0L),
                counts.getOrDefault(Verdict.Kind.EXTRA, 0L),
                counts.getOrDefault(Verdict.Kind.CHANGED, 0L),
                kept,
                examples,
                null);
    }

    private void merge(
            Supplier<RowDigests.@Nullable Entry> sourceRows, Supplier<RowDigests.@Nullable Entry> targetRows) {
        RowDigests.Entry wanted = sourceRows.get();
        RowDigests.Entry found = targetRows.get();
        while (wanted != null || found != null) {
            int order =
                    wanted == null ? 1 : found == null ? -1 : wanted.identity().compareTo(found.identity());
            if (order < 0) {
                note(Verdict.Kind.MISSING, requireNonNull(wanted));
            } else if (order > 0) {
                note(Verdict.Kind.EXTRA, requireNonNull(found));
            } else if (requireNonNull(wanted).digest() != requireNonNull(found).digest()) {
                note(Verdict.Kind.CHANGED, wanted);
            }
            wanted = order <= 0 ? sourceRows.get() : wanted;
            found = order >= 0 ? targetRows.get() : found;
        }
    }

    private void note(Verdict.Kind kind, RowDigests.Entry row) {
        if (kind == Verdict.Kind.EXTRA && keepsOwnRows) {
            kept++;
        } else if (counts.merge(kind, 1L, Long::sum) <= EXAMPLES_PER_KIND) {
            String names = source.key().isEmpty() ? "" : "(" + String.join(", ", source.key()) + ")=";
            examples.add(new Verdict.Example(kind, names + row.key()));
        }
    }
}
