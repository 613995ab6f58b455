package dev.sherd.internal.write;

/** Whether the rows of an INSERT are texts of no type, which a shard can take as a stream. */
public enum Streaming {
  NONE,
  /** They are a part of a load that goes on. */
  PART,
  LAST_PART
}
