package dev.sherd.internal.config;

import java.sql.SQLException;
import java.time.Clock;
import java.time.Duration;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The values of the {@code sherd.*} options.
 *
 * @param rules where the rules file is, or null for none
 * @param defaultDistribution null when not given, since the default depends on the backend
 * @param zone null when not given, since an existing cluster keeps the zone it was created with
 * @param maxConnectionsPerShard the largest int when not given
 * @param replicas each names one replica for each shard
 */
public record Options(
    @Nullable String rules,
    @Nullable DefaultDistribution defaultDistribution,
    KeyKind keys,
    ConstraintMode constraints,
    CommitMode commit,
    Visibility visibility,
    Duration deadlockTimeout,
    Duration recoveryInterval,
    @Nullable ZoneId zone,
    Duration dropAfter,
    long maxGatherRows,
    ScatterMode scatter,
    int maxConnectionsPerShard,
    List<String> replicas,
    Duration maxReplicaLag,
    boolean admin,
    boolean repair,
    Clock clock) {

  /** The layout of a table with no clause and no rule. */
  public enum DefaultDistribution {
    HASH,
    SINGLE
  }

  /** What an identity column gets when its DDL names no kind. */
  public enum KeyKind {
    ORDERED,
    BIT_REVERSED
  }

  /** Whether a constraint that only one physical table can check is refused or accepted. */
  public enum ConstraintMode {
    STRICT,
    LOCAL
  }

  /** How a transaction that wrote to several shards commits. */
  public enum CommitMode {
    ATOMIC,
    SEQUENTIAL,
    SINGLE_SHARD
  }

  /** What a reader may see of a transaction that used several shards. */
  public enum Visibility {
    /** Each shard shows its part as soon as it has committed it. */
    SHARD,
    /** A statement sees all of it or none, and so do the later statements of its transaction. */
    ATOMIC,
    /** So do the later statements of the connection. */
    STRICT
  }

  /** What happens to a statement that must visit every shard. */
  public enum ScatterMode {
    ALLOW,
    WARN,
    REFUSE
  }

  /**
   * Whether a table with no clause and no rule is hashed. That needs a way to commit several
   * shards.
   */
  public boolean hashesByDefault(boolean atomicCommits) {
    return defaultDistribution == null
        ? atomicCommits || commit == CommitMode.SEQUENTIAL
        : defaultDistribution == DefaultDistribution.HASH;
  }

  /** Takes values that {@link Option#parse} returned, and defaults for the rest. */
  static Options of(Map<Option, Object> given) throws SQLException {
    return new Options(
        (String) given.get(Option.RULES),
        (DefaultDistribution) given.get(Option.DEFAULT_DISTRIBUTION),
        (KeyKind) Option.KEYS.valueIn(given),
        (ConstraintMode) Option.CONSTRAINTS.valueIn(given),
        (CommitMode) Option.COMMIT.valueIn(given),
        (Visibility) Option.VISIBILITY.valueIn(given),
        (Duration) Option.DEADLOCK_TIMEOUT.valueIn(given),
        (Duration) Option.RECOVERY_INTERVAL.valueIn(given),
        (ZoneId) given.get(Option.ZONE),
        (Duration) Option.DROP_AFTER.valueIn(given),
        (Long) Option.MAX_GATHER_ROWS.valueIn(given),
        (ScatterMode) Option.SCATTER.valueIn(given),
        (Integer) given.getOrDefault(Option.MAX_CONNECTIONS_PER_SHARD, Integer.MAX_VALUE),
        Pattern.compile("[;\\s]+(?![^{]*})")
            .splitAsStream((String) given.getOrDefault(Option.REPLICAS, ""))
            .filter(each -> !each.isEmpty())
            .distinct()
            .toList(),
        (Duration) Option.MAX_REPLICA_LAG.valueIn(given),
        (Boolean) Option.ADMIN.valueIn(given),
        (Boolean) Option.REPAIR.valueIn(given),
        (Clock) given.getOrDefault(Option.CLOCK, Clock.systemUTC()));
  }
}
