/**
 * Decides how batches may overlap in the target: which of a batch's changes must wait for earlier batches, how many
 * batches pay at a time, and how large they should be. Pure.
 *
 * <ul>
 *   <li>{@code WriteSets} compares hashes of the keys, and of the values in the target's unique indexes. It hashes
 *       integers, texts, {@code uuid} and {@code bytea}. Other columns and expressions are left out, so more rows wait.
 *       All rows of a table with {@code timestamps} wait.
 *   <li>{@code Pace} starts with one writer. While batches wait for a writer, it doubles their number as long as that pays.
 *   <li>{@code BatchSize} aims at 1.5 s of work under way, and goes beyond where larger batches cost less per row.
 * </ul>
 */
@NullMarked
package io.copysync.pipeline.overlap;

import org.jspecify.annotations.NullMarked;
