/**
 * Runs INSERT, UPDATE, DELETE and batches, and reports each changed row to listeners. It may use
 * {@code query}, and knows no listener by name.
 */
@NullMarked
package dev.sherd.internal.write;

import org.jspecify.annotations.NullMarked;
