/**
 * What planning DDL takes and gives: its context, and a schema change with its steps. It may use
 * {@code ddl.parse} and the packages before it.
 */
@NullMarked
package dev.sherd.internal.ddl.change;

import org.jspecify.annotations.NullMarked;
