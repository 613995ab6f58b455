/**
 * The context of one statement, sending SQL to shards, and checking that the cached catalog was
 * fresh. It reaches higher packages only through {@code SqlEngine}.
 */
@NullMarked
package dev.sherd.internal.exec;

import org.jspecify.annotations.NullMarked;
