/** Follows how far each replica is behind its primary. */
@NullMarked
package dev.sherd.internal.replica;

import org.jspecify.annotations.NullMarked;
