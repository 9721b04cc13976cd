/**
 * Stores what each rule hides or keeps, by the source's identity of the table and the column. A forgotten rule then
 * stops a command, and a table that a rename or a copy takes out of a rule's reach is held back.
 */
@NullMarked
package io.copysync.ledger;

import org.jspecify.annotations.NullMarked;
