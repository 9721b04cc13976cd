/** The work of a round: the stream, the copies and the drains, and the requests that end it. */
@NullMarked
package io.copysync.sync.round;

import org.jspecify.annotations.NullMarked;
