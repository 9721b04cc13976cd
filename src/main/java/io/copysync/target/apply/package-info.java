/** Writes a batch in one transaction with its checkpoint, and isolates the changes that the target rejects. */
@NullMarked
package io.copysync.target.apply;

import org.jspecify.annotations.NullMarked;
