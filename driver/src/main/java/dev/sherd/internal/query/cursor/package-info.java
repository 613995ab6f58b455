/** Cursors that join, merge, page or compute the shards' results. They use {@code exec} only. */
@NullMarked
package dev.sherd.internal.query.cursor;

import org.jspecify.annotations.NullMarked;
