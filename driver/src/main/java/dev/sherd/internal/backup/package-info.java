/** Backs a cluster up into a folder, and restores it from one. */
@NullMarked
package dev.sherd.internal.backup;

import org.jspecify.annotations.NullMarked;
