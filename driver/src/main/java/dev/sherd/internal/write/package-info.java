/**
 * Runs INSERT, UPDATE, DELETE and batches, all through {@code WriteGateway}, which reports changed
 * rows to listeners. It may use {@code query}, and knows no listener by name.
 */
@NullMarked
package dev.sherd.internal.write;

import org.jspecify.annotations.NullMarked;
