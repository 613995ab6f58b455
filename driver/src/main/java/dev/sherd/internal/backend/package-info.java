/**
 * All that the driver must know of a backend, behind {@link dev.sherd.internal.backend.Backend}. It
 * works on one physical connection at a time, and knows nothing of sessions or plans.
 */
@NullMarked
package dev.sherd.internal.backend;

import org.jspecify.annotations.NullMarked;
