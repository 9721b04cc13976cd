/**
 * Shows a running sync over HTTP: a page for people, metrics for Prometheus, and health checks. All of it is read-only.
 */
@NullMarked
package io.copysync.monitor;

import org.jspecify.annotations.NullMarked;
