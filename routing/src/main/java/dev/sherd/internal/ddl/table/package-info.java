/**
 * Plans DDL on tables, indexes, views and sequences. It may use {@code ddl.constraint} and the
 * packages before it.
 */
@NullMarked
package dev.sherd.internal.ddl.table;

import org.jspecify.annotations.NullMarked;
