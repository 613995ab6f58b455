/**
 * The interfaces behind which each kind of database keeps its own SQL and behaviour. They work on
 * plain JDBC connections, and know nothing of pools or sessions.
 */
@NullMarked
package dev.sherd.internal.backend;

import org.jspecify.annotations.NullMarked;
