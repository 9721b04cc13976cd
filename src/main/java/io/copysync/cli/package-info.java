/**
 * The command line. Each command only reads its options and calls the package that does the work.
 */
@NullMarked
package io.copysync.cli;

import org.jspecify.annotations.NullMarked;
