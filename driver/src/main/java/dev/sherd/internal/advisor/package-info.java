/** Proposes a layout for a database or a cluster, which it only reads. */
@NullMarked
package dev.sherd.internal.advisor;

import org.jspecify.annotations.NullMarked;
