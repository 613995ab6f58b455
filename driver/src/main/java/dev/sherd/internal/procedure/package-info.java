/**
 * Runs triggers, routines and DO blocks. It follows their control flow, and sends each statement
 * through the engine.
 */
@NullMarked
package dev.sherd.internal.procedure;

import org.jspecify.annotations.NullMarked;
