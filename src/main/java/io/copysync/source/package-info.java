/**
 * Where changes come from. Every source hands them to an {@code Intake}; the packages below hold the sources.
 */
@NullMarked
package io.copysync.source;

import org.jspecify.annotations.NullMarked;
