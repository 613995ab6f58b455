/**
 * What long, resumable work has in common. Each kind lies in a package below, and runs on sessions
 * of its own.
 */
@NullMarked
package dev.sherd.internal.job;

import org.jspecify.annotations.NullMarked;
