/**
 * Keeps global indexes and foreign keys true, as listeners to the rows that {@code write} changes.
 */
@NullMarked
package dev.sherd.internal.constraint;

import org.jspecify.annotations.NullMarked;
