package dev.sherd.internal.metadata;

/**
 * What a shard says of the freshness of what is cached of it.
 *
 * @param gatesAll whether transactions that stay on this shard must enter its gate too
 */
public record Versions(long catalog, long partitions, boolean gatesAll) {}
