/** Opens what earlier releases have stored, by working out what they left unrecorded. */
@NullMarked
package io.copysync.upgrade;

import org.jspecify.annotations.NullMarked;
