package dev.sherd.internal.metadata;

/**
 * The counters that a shard raises with each change.
 *
 * @param catalog the same on all shards, except while DDL commits
 */
public record Versions(long catalog, long partitions) {}
