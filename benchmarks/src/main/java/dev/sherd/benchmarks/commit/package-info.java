/** What an atomic commit of two shards costs. */
@NullMarked
package dev.sherd.benchmarks.commit;

import org.jspecify.annotations.NullMarked;
