/**
 * Sherd's public API. Most applications need only a {@code jdbc:sherd:} URL. Everything under
 * {@code dev.sherd.internal} may change in any release.
 */
@NullMarked
package dev.sherd;

import org.jspecify.annotations.NullMarked;
