/**
 * All that planning must know of a backend, behind {@link dev.sherd.internal.dialect.Dialect}.
 * Other packages ask it what to write, or about one trait, and never which backend it is. It may
 * use {@code catalog}, {@code syntax} and {@code sql}.
 */
@NullMarked
package dev.sherd.internal.dialect;

import org.jspecify.annotations.NullMarked;
