/**
 * What a commit protocol offers to a transaction. The protocols lie in the packages below, and may
 * use the pool and the metadata.
 */
@NullMarked
package dev.sherd.internal.commit;

import org.jspecify.annotations.NullMarked;
