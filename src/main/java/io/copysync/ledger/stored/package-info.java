/** The ledger as it is stored: the rules that a sync has run with, and what they must do to each table. */
@NullMarked
package io.copysync.ledger.stored;

import org.jspecify.annotations.NullMarked;
