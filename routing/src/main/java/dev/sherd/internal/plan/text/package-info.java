/**
 * SQL templates, and the statements that filling them gives. It may use {@code analysis} and the
 * packages before it.
 */
@NullMarked
package dev.sherd.internal.plan.text;

import org.jspecify.annotations.NullMarked;
