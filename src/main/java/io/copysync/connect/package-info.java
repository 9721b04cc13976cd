/**
 * The Kafka Connect sink. It turns records into changes for the pipeline, and keeps each partition's offset in the
 * target. Only the name of {@link io.copysync.connect.CopySyncSinkConnector} and its settings are public API.
 *
 * <p>The last record's timestamp is stored with each offset. That record is read again after a seek, to notice a topic
 * that was made anew.
 */
@NullMarked
package io.copysync.connect;

import org.jspecify.annotations.NullMarked;
