/**
 * Counts statements and errors for the MXBean, and writes the statement log. It opens no
 * connection.
 */
@NullMarked
package dev.sherd.internal.diagnostics;

import org.jspecify.annotations.NullMarked;
