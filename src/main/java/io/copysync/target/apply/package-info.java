/**
 * Writes a batch in one transaction with its checkpoint, and isolates the changes that the target rejects.
 *
 * <p>The writer sets {@code session_replication_role = replica}, since the source has run its own cascades and
 * triggers. They do fire with {@code target.fire-triggers} and for pushed changes. If the role may not set that,
 * foreign keys act, and a trigger or rule on a synced table stops the sync. Where they fire:
 *
 * <ul>
 *   <li>Tables lose rows children first and gain them parents first, and deferrable constraints are deferred.
 *   <li>Tables that foreign keys link are copied together, in one transaction.
 *   <li>A live sync refuses a cascade that the source does not have, or that acts on a table without a key.
 *   <li>For logs and jobs, folding stops at each change that sets off a cascade.
 * </ul>
 */
@NullMarked
package io.copysync.target.apply;

import org.jspecify.annotations.NullMarked;
