/**
 * Statements about the whole database: the system views, EXPLAIN, SHOW, PRAGMA and their kin. It
 * may use all but the engine.
 */
@NullMarked
package dev.sherd.internal.admin;

import org.jspecify.annotations.NullMarked;
