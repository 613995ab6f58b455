/** What large statements cost. */
@NullMarked
package dev.sherd.benchmarks.bulk;

import org.jspecify.annotations.NullMarked;
