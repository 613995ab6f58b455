package dev.sherd.benchmarks;

import java.io.IOException;
import java.sql.SQLException;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Warmup;

/** A reused prepared statement that selects one row by its key, in auto-commit. */
@State(Scope.Thread)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.MICROSECONDS)
@Fork(2)
@Warmup(iterations = 5, time = 1)
@Measurement(iterations = 8, time = 1)
@SuppressWarnings("NullAway.Init") // JMH fills the fields.
public class PointSelect {
  static final String RAW = "raw";
  static final String SHERD = "sherd";

  @Param({RAW, SHERD})
  public String contender;

  @Param("100000")
  public int rows;

  private Accounts accounts;

  @Setup
  public void load() throws IOException, SQLException {
    accounts = contender.equals(SHERD) ? Accounts.throughSherd(rows) : Accounts.routedByHand(rows);
  }

  @Benchmark
  public String select() throws SQLException {
    return accounts.selectNext();
  }

  @TearDown
  public void delete() throws IOException, SQLException {
    accounts.close();
  }
}
