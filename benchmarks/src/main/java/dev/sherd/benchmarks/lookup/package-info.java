/** What a look-up through a global index costs. */
@NullMarked
package dev.sherd.benchmarks.lookup;

import org.jspecify.annotations.NullMarked;
