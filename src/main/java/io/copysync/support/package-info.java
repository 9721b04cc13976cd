/**
 * The one way to do what every stage needs, such as encoding stored state. Depends on nothing.
 */
@NullMarked
package io.copysync.support;

import org.jspecify.annotations.NullMarked;
