/**
 * Finds the deadlocks that no one server can see, and ends one victim of each. It may use the pool
 * and the metadata.
 */
@NullMarked
package dev.sherd.internal.transaction.deadlock;

import org.jspecify.annotations.NullMarked;
