package dev.sherd.benchmarks.overhead;

import dev.sherd.keygen.BitReversed;
import dev.sherd.keygen.CounterStore;
import dev.sherd.keygen.KeyGenerator;
import dev.sherd.keygen.Ordered;
import dev.sherd.keygen.UuidKeys;
import java.sql.SQLException;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;

/** The key generators, shared by the threads, over a counter in memory. */
@State(Scope.Benchmark)
public class Keys {
  private static final int BLOCK = 16_384;

  private final KeyGenerator reversed =
      new KeyGenerator(BitReversed.LONG, CounterStore.inMemory(), BLOCK);
  private final KeyGenerator ordered =
      new KeyGenerator(Ordered.FROM_ONE, CounterStore.inMemory(), BLOCK);

  @Benchmark
  public long bitReversed() throws SQLException {
    return reversed.next();
  }

  @Benchmark
  public long ordered() throws SQLException {
    return ordered.next();
  }

  @Benchmark
  public String uuid() {
    return UuidKeys.next();
  }
}
