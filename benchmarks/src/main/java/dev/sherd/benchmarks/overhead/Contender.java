package dev.sherd.benchmarks.overhead;

/** Who finds the shard. */
public enum Contender {
  /** The application, with a connection to each shard. */
  RAW,
  /** The same, with a thread for each shard too. It shows what the cores can give. */
  THREADED,
  SHERD,
  SHARDINGSPHERE;

  boolean byHand() {
    return this == RAW || this == THREADED;
  }
}
