package dev.sherd.internal.cluster;

import dev.sherd.internal.backend.Backend;
import dev.sherd.internal.backend.Failure;
import dev.sherd.internal.config.ClusterConfig;
import dev.sherd.internal.sql.SqlState;
import java.sql.BatchUpdateException;
import java.sql.SQLException;
import java.sql.SQLTimeoutException;
import java.util.Arrays;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;

/** Rewords a backend's errors with their place and logical names, and keeps their codes. */
public final class ShardErrors {
  private final ClusterConfig config;
  private final Backend backend;
  private final Statistics statistics;
  private final UnaryOperator<String> toLogical;

  /** Carries a backend's error, and tells that it has been explained. */
  private static final class Origin extends Exception {
    private static final long serialVersionUID = 1;

    final int shard;

    final boolean brokeLink;

    Origin(int shard, boolean brokeLink) {
      super("on shard " + shard, null, false, false);
      this.shard = shard;
      this.brokeLink = brokeLink;
    }
  }

  ShardErrors(
      ClusterConfig config,
      Backend backend,
      Statistics statistics,
      UnaryOperator<String> toLogical) {
    this.statistics = statistics;
    this.config = config;
    this.backend = backend;
    this.toLogical = toLogical;
  }

  /** The shard that raised the error, or -1 if it is Sherd's own. */
  public static int shardOf(SQLException error) {
    for (Throwable suppressed : error.getSuppressed()) {
      if (suppressed instanceof Origin origin) {
        return origin.shard;
      }
    }
    return -1;
  }

  /** The same error in other words. */
  public static SQLException reworded(SQLException error, String message) {
    SQLException reworded =
        SqlState.exception(message, error.getSQLState(), error.getErrorCode(), error.getCause());
    Arrays.stream(error.getSuppressed()).forEach(reworded::addSuppressed);
    return reworded;
  }

  /** Whether a connection that had been working was lost, so that a new one may well succeed. */
  public static boolean brokeLink(SQLException error) {
    return Arrays.stream(error.getSuppressed())
        .anyMatch(each -> each instanceof Origin origin && origin.brokeLink);
  }

  boolean losesConnection(SQLException error) {
    return shardOf(error) < 0 && backend.classify(error) == Failure.CONNECTION_LOST;
  }

  /** An error of connecting. */
  SQLException explain(SQLException raised, int shard) {
    return explain(raised, shard, List.of(), false);
  }

  SQLException explain(SQLException raised, int shard, List<String> tables, boolean brokeLink) {
    if (shardOf(raised) >= 0) {
      return raised;
    }
    // A batch's own message repeats the values; the error behind it is what a single row would
    // give.
    SQLException error =
        raised instanceof BatchUpdateException && raised.getNextException() != null
            ? raised.getNextException()
            : raised;
    String names = tables.stream().map(toLogical).distinct().collect(Collectors.joining(", "));
    String advice = backend.advice(error);
    String message =
        toLogical.apply(String.valueOf(error.getMessage()))
            + " [shard "
            + shard
            + ", "
            + config.shardName(shard)
            + (names.isEmpty() ? "" : ", table " + names)
            + "]"
            + (advice.isEmpty() ? "" : " " + advice);
    SQLException explained =
        error instanceof SQLTimeoutException
            ? new SQLTimeoutException(message, error.getSQLState(), error.getErrorCode(), error)
            : SqlState.exception(message, error.getSQLState(), error.getErrorCode(), error);
    explained.addSuppressed(new Origin(shard, brokeLink));
    statistics.failedOn(shard);
    return explained;
  }
}
