/**
 * The entry point that turns a query or a write into a plan, by rewriting it and choosing its
 * planner. It may use its subpackages and the packages before them.
 */
@NullMarked
package dev.sherd.internal.planner;

import org.jspecify.annotations.NullMarked;
