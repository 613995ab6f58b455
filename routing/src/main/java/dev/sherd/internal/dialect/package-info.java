/**
 * All that planning must know of a backend, behind {@link dev.sherd.internal.dialect.Dialect}. It
 * produces SQL text and converts values, and opens no connection.
 */
@NullMarked
package dev.sherd.internal.dialect;

import org.jspecify.annotations.NullMarked;
