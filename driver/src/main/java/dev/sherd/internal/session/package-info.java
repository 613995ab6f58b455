/**
 * One logical connection's state: its links to the shards, its transaction, and its view of the
 * catalog. Threads take turns at it, except to cancel or abort.
 */
@NullMarked
package dev.sherd.internal.session;

import org.jspecify.annotations.NullMarked;
