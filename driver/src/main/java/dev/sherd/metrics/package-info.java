/**
 * Metrics for Micrometer and spans for OpenTelemetry. Each class needs its library on the class
 * path.
 */
@NullMarked
package dev.sherd.metrics;

import org.jspecify.annotations.NullMarked;
