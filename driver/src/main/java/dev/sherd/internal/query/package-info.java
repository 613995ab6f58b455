/**
 * Runs the plans of reads: routes, scatters, gathers and index look-ups. It may use {@code exec}
 * and its own cursors.
 */
@NullMarked
package dev.sherd.internal.query;

import org.jspecify.annotations.NullMarked;
