/**
 * Atomic commit on servers: their own prepared transactions, and a decision row on one of the
 * shards. docs/safety.md argues its safety.
 */
@NullMarked
package dev.sherd.internal.commit.twophase;

import org.jspecify.annotations.NullMarked;
