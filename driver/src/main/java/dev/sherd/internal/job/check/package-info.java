/** CHECK TABLE and REPAIR TABLE: compares placement, index entries and broadcast copies. */
@NullMarked
package dev.sherd.internal.job.check;

import org.jspecify.annotations.NullMarked;
