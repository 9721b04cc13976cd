package io.copysync.support;

import java.util.List;
import java.util.Map;

/**
 * An argument of a log call that prints as its text, and has fields for a structured log. SLF4J's own key-value pairs need
 * version 2, which Flink does not have.
 */
public record MessageWithFields(String text, List<Map.Entry<String, Number>> fields) {
    @Override
    public String toString() {
        return text;
    }
}
