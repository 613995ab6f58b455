package dev.sherd.benchmarks.overhead;

/** Who finds the shard. */
public enum Contender {
  /** The application, with a connection to each shard. */
  RAW,
  SHERD,
  SHARDINGSPHERE
}
