package io.copysync.junit;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Has the registered {@link CopySyncExtension} replay logs before a test, after its {@code @BeforeEach} methods. A
 * class's logs come before its method's.
 */
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.TYPE, ElementType.METHOD})
public @interface Replay {
    /** The logs' paths on the class path, in the order in which to apply them. */
    String[] value();
}
