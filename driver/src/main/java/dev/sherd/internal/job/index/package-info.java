/** Builds global indexes and validates foreign keys over the rows that a table has already. */
@NullMarked
package dev.sherd.internal.job.index;

import org.jspecify.annotations.NullMarked;
