/** Brings rows in from other databases. */
@NullMarked
package dev.sherd.internal.transfer;

import org.jspecify.annotations.NullMarked;
