/**
 * Runs reads: routes, scatters, gathers and index look-ups, all through {@code ReadGateway}. It may
 * use {@code exec} and its own cursors.
 */
@NullMarked
package dev.sherd.internal.query;

import org.jspecify.annotations.NullMarked;
