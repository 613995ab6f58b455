/**
 * Changes to a statement's text that reads and writes both need: views, stars, labels and physical
 * names. It may use {@code plan} and the packages before it.
 */
@NullMarked
package dev.sherd.internal.planner.rewrite;

import org.jspecify.annotations.NullMarked;
