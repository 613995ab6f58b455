/**
 * What a statement means: which column each name is, which rows of each table can matter, and
 * whether each shard can answer for its own. Whatever is not understood could be anything.
 */
@NullMarked
package dev.sherd.internal.analysis;

import org.jspecify.annotations.NullMarked;
