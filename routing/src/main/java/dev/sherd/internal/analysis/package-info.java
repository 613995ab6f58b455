/**
 * What a statement means: which column each name is, which rows of each table can matter, and
 * whether each shard can answer alone. It may use {@code dialect} and the packages before it.
 */
@NullMarked
package dev.sherd.internal.analysis;

import org.jspecify.annotations.NullMarked;
