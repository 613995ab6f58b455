/**
 * Opens and wires a cluster, and takes each statement through planning, dispatch and retries. It
 * may use every package but {@code jdbc}.
 */
@NullMarked
package dev.sherd.internal.engine;

import org.jspecify.annotations.NullMarked;
