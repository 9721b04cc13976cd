package io.copysync.verify;

import static java.util.stream.Collectors.joining;

import java.util.Set;

/** Cuts a table into ranges whose checksums are compared. The SQL reads the columns of {@link RowDigests}'s subquery. */
sealed interface ChecksumRanges {
    int COUNT = 16_384;

    /** The number of a row's range. */
    String number();

    /** A condition that an index can serve, and that every row in these ranges meets. */
    String around(Set<Long> numbers);

    /** The value that the subquery must offer as {@code lead}. */
    String lead();

    /**
     * Ranges of an integer that leads the key. Values outside the bounds count to the outermost ranges.
     *
     * @param column quoted
     */
    record OfKey(String column, long least, long most) implements ChecksumRanges {
        /** With more ranges than this, one scan of the table is as fast as a lookup for each. */
        private static final int MANY = 200;

        @Override
        public String number() {
            return "least(greatest(lead, '%s'::bigint), '%s'::bigint) / %s".formatted(least, most, width());
        }

        @Override
        public String around(Set<Long> numbers) {
            return numbers.size() > MANY
                    ? "true"
                    : numbers.stream().map(this::bounds).collect(joining(" OR "));
        }

        @Override
        public String lead() {
            return column;
        }

        /** Division rounds towards zero. */
        private String bounds(long number) {
            long width = width();
            String from = number == least / width
                    ? "true"
                    : column + " OPERATOR(pg_catalog.>=) "
                            + (number > 0 ? number * width : number * width - (width - 1));
            String to = number == most / width
                    ? "true"
                    : column + " OPERATOR(pg_catalog.<=) "
                            + (number < 0 ? number * width : number * width + (width - 1));
            return "(" + from + " AND " + to + ")";
        }

        private long width() {
            return most / COUNT - least / COUNT + 1;
        }
    }

    /** Ranges of the rows' digests, for any other table: two servers need not sort its keys alike. */
    record OfDigest() implements ChecksumRanges {
        @Override
        public String number() {
            return "digest & " + (COUNT - 1) + "::bigint";
        }

        @Override
        public String around(Set<Long> numbers) {
            return "true";
        }

        @Override
        public String lead() {
            return "0";
        }
    }
}
