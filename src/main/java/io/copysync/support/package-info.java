/**
 * The one way to do what every stage needs, such as waiting, retrying and encoding stored state. Depends on nothing.
 */
@NullMarked
package io.copysync.support;

import org.jspecify.annotations.NullMarked;
