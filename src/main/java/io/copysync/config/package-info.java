/**
 * Every setting, declared once with its key, type, default and help. YAML, {@code --set}, the builder, Kafka Connect
 * and the docs all use that declaration.
 */
@NullMarked
package io.copysync.config;

import org.jspecify.annotations.NullMarked;
