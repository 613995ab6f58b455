/**
 * Atomic commit on SQLite files, which cannot prepare: one file commits the other files' changed
 * rows along with its own. docs/safety.md argues its safety.
 */
@NullMarked
package dev.sherd.internal.commit.redo;

import org.jspecify.annotations.NullMarked;
