/** Rows on their way to the application: cursors and their metadata. Knows no shards or plans. */
@NullMarked
package dev.sherd.internal.result;

import org.jspecify.annotations.NullMarked;
