/**
 * The Flink sink. Parallel tasks store their changes in a spool in the target, and one task applies each completed
 * checkpoint from there in one transaction. It is compiled against Flink 1.20, and uses only what 2.x has too.
 */
@NullMarked
package io.copysync.flink;

import org.jspecify.annotations.NullMarked;
