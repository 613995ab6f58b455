package dev.sherd.internal.pool;

import static java.util.stream.Collectors.joining;

import dev.sherd.internal.backend.Backend;
import dev.sherd.internal.config.ClusterConfig;
import dev.sherd.internal.diagnostics.Statistics;
import dev.sherd.internal.error.Classified;
import dev.sherd.internal.error.Failure;
import dev.sherd.internal.error.FailureKind;
import dev.sherd.internal.sql.SqlState;
import java.net.SocketTimeoutException;
import java.sql.BatchUpdateException;
import java.sql.SQLException;
import java.sql.SQLTimeoutException;
import java.util.List;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Classifies a backend's errors, and rewords them with their shard and logical names. */
public final class ShardErrors {
  private final ClusterConfig config;
  private final Backend backend;
  private final Statistics statistics;
  private final UnaryOperator<String> toLogical;

  /**
   * For one cluster.
   *
   * @param toLogical replaces the physical names in a text
   */
  public ShardErrors(
      ClusterConfig config,
      Backend backend,
      Statistics statistics,
      UnaryOperator<String> toLogical) {
    this.config = config;
    this.backend = backend;
    this.statistics = statistics;
    this.toLogical = toLogical;
  }

  Statistics statistics() {
    return statistics;
  }

  FailureKind classify(SQLException error) {
    if (error instanceof Classified classified) {
      return classified.failure().kind();
    }
    FailureKind kind = backend.classify(error);
    return kind == FailureKind.CONNECTION_LOST && timedOut(error) ? FailureKind.NO_RESPONSE : kind;
  }

  private static boolean timedOut(@Nullable Throwable error) {
    return error != null && (error instanceof SocketTimeoutException || timedOut(error.getCause()));
  }

  /** An error of opening a connection. */
  public SQLException cannotConnect(SQLException error, int shard) {
    boolean network = classify(error).breaksConnection();
    return explain(
        error, network ? FailureKind.UNREACHABLE : FailureKind.CANNOT_CONNECT, shard, List.of());
  }

  SQLException hangs(int shard) {
    return explain(
        SqlState.CANNOT_CONNECT.error("The server does not answer."),
        FailureKind.UNREACHABLE,
        shard,
        List.of());
  }

  SQLException explain(SQLException raised, FailureKind kind, int shard, List<String> tables) {
    if (raised instanceof Classified) {
      return raised;
    }
    // A batch's message repeats its values. The error behind it is what a single row would give.
    SQLException error =
        raised instanceof BatchUpdateException && raised.getNextException() != null
            ? raised.getNextException()
            : raised;
    String names = tables.stream().map(toLogical).distinct().collect(joining(", "));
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
    if ("42501".equals(error.getSQLState()) && message.contains(" table sherd_")) {
      statistics.failedOn(shard);
      return new Failure(FailureKind.UNSUPPORTED, shard)
          .raise(
              message + " Grant this role its rights on Sherd's own tables.",
              SqlState.REFUSED.code(),
              0,
              error);
    }
    String key = kind == FailureKind.DUPLICATE_KEY ? backend.violatedKey(error) : null;
    Failure failure = new Failure(kind, shard, key == null ? null : toLogical.apply(key));
    statistics.failedOn(shard);
    return error instanceof SQLTimeoutException
        ? Classified.like(
            new SQLTimeoutException(message, error.getSQLState(), error.getErrorCode(), error),
            failure)
        : failure.raise(message, error.getSQLState(), error.getErrorCode(), error);
  }
}
