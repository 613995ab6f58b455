/** Brings rows in from other databases. */
@NullMarked
package dev.sherd.internal.job.transfer;

import org.jspecify.annotations.NullMarked;
