/**
 * SQLite, through sqlite-jdbc. Only the factory {@code engine.Backends} names a class of this
 * package.
 */
@NullMarked
package dev.sherd.internal.backend.sqlite;

import org.jspecify.annotations.NullMarked;
