/**
 * Plans a query as a route, scatter, combine or gather. It may use {@code planner.rewrite} and the
 * packages before it.
 */
@NullMarked
package dev.sherd.internal.planner.read;

import org.jspecify.annotations.NullMarked;
