/**
 * A cluster's threads, and the time limits of the call that a thread works for. It uses only {@code
 * error}.
 */
@NullMarked
package dev.sherd.internal.concurrent;

import org.jspecify.annotations.NullMarked;
