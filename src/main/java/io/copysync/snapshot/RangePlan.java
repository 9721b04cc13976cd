package io.copysync.snapshot;

import io.copysync.source.live.Snapshot.Extent;
import io.copysync.source.live.Snapshot.Range;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;

/** Cuts a table into the ranges that a copy loads and commits one by one. */
final class RangePlan {
    /** Limits what an interruption costs: for PostgreSQL's pages, a range has about 1 GB at most. */
    private static final int MOST_GRAINS = 32;

    private static final int MOST_RANGES = 10_000;

    private RangePlan() {}

    /**
     * Ranges that, together with the finished ones, hold every number exactly once.
     *
     * @param wanted how many ranges the whole table should have. A small one gets fewer, and a very large one more
     */
    static List<Range> remaining(Extent extent, Collection<Range> finished, int wanted) {
        List<Long> cuts = cuts(extent, wanted);
        List<Range> ranges = new ArrayList<>();
        long from = Long.MIN_VALUE;
        for (Range done : merged(finished)) {
            addCut(new Range(from, done.from()), cuts, ranges);
            from = done.to();
        }
        addCut(new Range(from, Long.MAX_VALUE), cuts, ranges);
        return ranges;
    }

    /** Joins adjacent ranges, and returns them in order. The ranges must not overlap. */
    static List<Range> merged(Collection<Range> ranges) {
        List<Range> merged = new ArrayList<>();
        for (Range range :
                ranges.stream().sorted(Comparator.comparingLong(Range::from)).toList()) {
            int last = merged.size() - 1;
            if (last >= 0 && merged.get(last).to() == range.from()) {
                merged.set(last, new Range(merged.get(last).from(), range.to()));
            } else {
                merged.add(range);
            }
        }
        return merged;
    }

    private static List<Long> cuts(Extent extent, int wanted) {
        BigInteger first = BigInteger.valueOf(extent.first());
        BigInteger width = BigInteger.valueOf(extent.last()).subtract(first).add(BigInteger.ONE);
        double grains = width.doubleValue() / extent.grain();
        long count = (long) Math.min(Math.min(grains, MOST_RANGES), Math.max(wanted, grains / MOST_GRAINS));
        List<Long> cuts = new ArrayList<>();
        for (long i = 1; i < count; i++) {
            cuts.add(first.add(width.multiply(BigInteger.valueOf(i)).divide(BigInteger.valueOf(count)))
                    .longValueExact());
        }
        return cuts;
    }

    private static void addCut(Range gap, List<Long> cuts, List<Range> ranges) {
        long from = gap.from();
        for (long cut : cuts) {
            if (cut > from && cut < gap.to()) {
                ranges.add(new Range(from, cut));
                from = cut;
            }
        }
        if (from < gap.to()) {
            ranges.add(new Range(from, gap.to()));
        }
    }
}
