/**
 * Which partition holds a value, which ones a range covers, and which a lifecycle keeps. Pure: it
 * knows no SQL and reads no clock.
 */
@NullMarked
package dev.sherd.internal.partition;

import org.jspecify.annotations.NullMarked;
