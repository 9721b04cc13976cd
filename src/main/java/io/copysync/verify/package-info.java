/**
 * Compares the target with the source while both are live, at one position of the source's log, and repairs it.
 *
 * <p>The sync pauses while the source's snapshot is taken, applies exactly the commits up to it, and pauses again for
 * the target's.
 *
 * <p>A row's digest is 64 bits of the MD5 of its text as a record. Each side adds up its digests in about 16,000
 * ranges, and only the rows of ranges that differ are listed, so memory does not grow with the table. The ranges are of
 * the key if that starts with an integer. Otherwise they are of the digest, since two servers need not sort alike.
 * Small tables between PostgreSQL servers are compared a hundred at a time.
 */
@NullMarked
package io.copysync.verify;

import org.jspecify.annotations.NullMarked;
