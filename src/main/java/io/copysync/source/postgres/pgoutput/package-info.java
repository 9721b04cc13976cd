/**
 * Reads a slot through PostgreSQL's own {@code pgoutput} protocol, and leaves values as the server's bytes.
 *
 * <p>{@code PgOutputDecoder} gets whole transactions in commit order, from the replication stream or from
 * {@code BacklogReader}'s queries. {@code MessageGauge} decides when to change from the one to the other.
 *
 * <p>The stream sends a large transaction while it is open, and {@code TransactionAssembler} holds its messages. They
 * stay undecoded, because the commit's position decides which copies hold the transaction already and which schema it
 * has, and its time stamps a history's versions. Whatever the assembler cannot vouch for, the source sends again whole.
 */
@NullMarked
package io.copysync.source.postgres.pgoutput;

import org.jspecify.annotations.NullMarked;
