/**
 * The {@code java.sql} surface: keeps JDBC's state and rules, and hands statements to the engine.
 * Like the backends' drivers it serves one thread at a time, apart from cancel and abort.
 */
@NullMarked
package dev.sherd.internal.jdbc;

import org.jspecify.annotations.NullMarked;
