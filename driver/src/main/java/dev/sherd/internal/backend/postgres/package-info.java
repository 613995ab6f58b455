/**
 * PostgreSQL, through pgjdbc. Only the factory {@code engine.Backends} names a class of this
 * package.
 */
@NullMarked
package dev.sherd.internal.backend.postgres;

import org.jspecify.annotations.NullMarked;
