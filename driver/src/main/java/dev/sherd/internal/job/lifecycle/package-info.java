/**
 * Creates and expires partitions, and resumes the jobs of JVMs that have died. It may use the other
 * jobs.
 */
@NullMarked
package dev.sherd.internal.job.lifecycle;

import org.jspecify.annotations.NullMarked;
