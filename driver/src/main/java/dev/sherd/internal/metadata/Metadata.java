package dev.sherd.internal.metadata;

/** The parts of Sherd's own state that all connections of a cluster share. */
public record Metadata(
    MetadataTables tables,
    CatalogCache catalog,
    SchemaLocks locks,
    DdlLog ddlLog,
    PartitionCreator partitions,
    Counters counters,
    Jobs jobs,
    JoiningShard joiningShard,
    WriteTimes writeTimes) {}
