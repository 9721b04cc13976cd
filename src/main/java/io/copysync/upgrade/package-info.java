/**
 * Opens what earlier releases have stored, by working out what they left unrecorded.
 *
 * <p>That happens when the state is first read, by one class for each thing that is missing. A later field of a table's
 * state, a fingerprint or a checkpoint needs none: the record that has it takes its absence as unknown. The
 * {@code *UpgradeIT} tests go on from each release's state.
 */
@NullMarked
package io.copysync.upgrade;

import org.jspecify.annotations.NullMarked;
