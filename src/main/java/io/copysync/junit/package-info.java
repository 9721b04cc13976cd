/**
 * A JUnit 5 extension that replays change logs into a test's database, and compares its tables with expected rows.
 */
@NullMarked
package io.copysync.junit;

import org.jspecify.annotations.NullMarked;
