/**
 * Reads the parts of DDL: columns, constraints, key options, layout clauses and the rules file. It
 * may use {@code planner} and the packages before it.
 */
@NullMarked
package dev.sherd.internal.ddl.parse;

import org.jspecify.annotations.NullMarked;
