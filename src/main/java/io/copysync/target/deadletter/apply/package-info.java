/** Sets rejected changes aside as dead letters, folds later changes into them, and tries them again. */
@NullMarked
package io.copysync.target.deadletter.apply;

import org.jspecify.annotations.NullMarked;
