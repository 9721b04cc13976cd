/**
 * Reads change logs from files and pipes, each record once, and writes copysync's own. Not part of the public API.
 */
@NullMarked
package io.copysync.source.changelog;

import org.jspecify.annotations.NullMarked;
