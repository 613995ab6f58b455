/** Reports to Micrometer and OpenTelemetry. No class here is loaded unless its library is used. */
@NullMarked
package dev.sherd.internal.telemetry;

import org.jspecify.annotations.NullMarked;
