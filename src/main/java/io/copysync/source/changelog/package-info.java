/**
 * Replays change logs from files and pipes, and applies each record once. It splits the input into messages, detects
 * their format, and keeps the checkpoint. Not part of the public API.
 *
 * <p>A file's checkpoint is a count of records with a digest of their content. From a pipe, a log that differs only
 * after its first 8 MB is refused.
 */
@NullMarked
package io.copysync.source.changelog;

import org.jspecify.annotations.NullMarked;
