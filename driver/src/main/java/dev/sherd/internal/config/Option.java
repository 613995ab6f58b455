package dev.sherd.internal.config;

import dev.sherd.internal.config.Options.CommitMode;
import dev.sherd.internal.config.Options.ConstraintMode;
import dev.sherd.internal.config.Options.DefaultDistribution;
import dev.sherd.internal.config.Options.KeyKind;
import dev.sherd.internal.config.Options.ScatterMode;
import dev.sherd.internal.config.Options.Visibility;
import dev.sherd.internal.sql.SqlState;
import java.sql.DriverPropertyInfo;
import java.sql.SQLException;
import java.time.Clock;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.ZoneId;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Every {@code sherd.*} option: its name, default, type and meaning. */
enum Option {
  RULES(
      "rules",
      String.class,
      null,
      "A classpath: or file location of SQL that gives tables their layout"),
  DEFAULT_DISTRIBUTION(
      "defaultDistribution",
      DefaultDistribution.class,
      "hash",
      "The layout of a table with no clause and no rule"),
  KEYS("keys", KeyKind.class, "ordered", "What an identity column gets when its DDL names no kind"),
  CONSTRAINTS(
      "constraints",
      ConstraintMode.class,
      "strict",
      "Whether a constraint must hold across the cluster or only in each physical table"),
  COMMIT("commit", CommitMode.class, "atomic", "How a write to several shards commits"),
  VISIBILITY(
      "visibility",
      Visibility.class,
      "atomic",
      "Whether a transaction shows on all its shards at once"),
  DEADLOCK_TIMEOUT(
      "deadlockTimeout",
      Duration.class,
      "PT3S",
      "How long a lock wait that could be a deadlock may last, where the servers hide who waits for whom"),
  RECOVERY_INTERVAL(
      "recoveryInterval",
      Duration.class,
      "PT1S",
      "How often to look for commits that another JVM left unfinished"),
  ZONE(
      "zone",
      ZoneId.class,
      "UTC",
      "The zone that turns an instant into a date partition; fixed when the cluster is created"),
  DROP_AFTER("dropAfter", Duration.class, "PT24H", "How long an expired partition stays on disk"),
  MAX_GATHER_ROWS(
      "maxGatherRows",
      Long.class,
      "1000000",
      "The most rows that one statement may pull together to finish a query"),
  SCATTER(
      "scatter",
      ScatterMode.class,
      "allow",
      "What happens to a statement that must visit every shard"),
  MAX_CONNECTIONS_PER_SHARD(
      "maxConnectionsPerShard",
      Integer.class,
      null,
      "The most physical connections that are open to one shard; no limit by default"),
  REPLICAS(
      "replicas",
      String.class,
      null,
      "The hosts and databases of one replica for each shard, with the URL's braces"),
  MAX_REPLICA_LAG(
      "maxReplicaLag",
      Duration.class,
      "PT5S",
      "How far a replica may be behind its primary and still be read"),
  ADMIN("admin", Boolean.class, "false", "Allows ALTER CLUSTER"),
  REPAIR(
      "repair",
      Boolean.class,
      "false",
      "Fills shard 0's emptied sherd_ tables from the other shards"),
  CLOCK("clock", Clock.class, null, "A java.time.Clock object that tells Sherd the time");

  private static final String PREFIX = "sherd.";

  private final String key;
  private final Class<?> type;
  private final @Nullable String defaultText;
  private final String description;

  Option(String name, Class<?> type, @Nullable String defaultText, String description) {
    this.key = PREFIX + name;
    this.type = type;
    this.defaultText = defaultText;
    this.description = description;
  }

  /** Ignores case, so that {@code Sherd.keys} is reported and not passed on to the backend. */
  static boolean isSherds(String key) {
    return key.regionMatches(true, 0, PREFIX, 0, PREFIX.length());
  }

  static Option named(String key) throws SQLException {
    for (Option option : values()) {
      if (option.key.equals(key)) {
        return option;
      }
    }
    Option nearest =
        Collections.min(
            List.of(values()), Comparator.comparingInt(option -> editDistance(option.key, key)));
    throw SqlState.CANNOT_CONNECT.error(
        "Unknown option " + Secrets.quote(key) + ". Did you mean " + nearest.key + "?");
  }

  String key() {
    return key;
  }

  Object valueIn(Map<Option, Object> given) throws SQLException {
    Object value = given.get(this);
    return value != null ? value : parse(Objects.requireNonNull(defaultText));
  }

  /** Accepts text, or an object of the option's type. */
  Object parse(Object given) throws SQLException {
    String text = given.toString().strip();
    Object value;
    try {
      value = type.isInstance(given) ? given : fromText(text);
    } catch (DateTimeException | NumberFormatException unreadable) {
      // Not kept as a cause: its message repeats the text, which may run on into a password.
      value = null;
    }
    if (value == null
        || text.isEmpty()
        || (value instanceof Duration duration && !allows(duration))
        || (value instanceof Long count && count < 1)
        || (value instanceof Integer connections && connections < 2)) {
      throw SqlState.CANNOT_CONNECT.error(
          "Option " + key + " cannot be " + Secrets.quote(text) + ". Give " + expectation() + ".");
    }
    return value;
  }

  private boolean allows(Duration duration) {
    return this == DROP_AFTER
        ? !duration.isNegative()
        : duration.compareTo(Duration.ofMillis(1)) >= 0
            && duration.compareTo(Duration.ofDays(1)) <= 0;
  }

  /** Describes the options that a tool can ask for as text. */
  static DriverPropertyInfo[] describeAll(Map<String, String> given) {
    return Arrays.stream(values())
        .filter(option -> option != CLOCK)
        .map(option -> option.describe(given.getOrDefault(option.key, option.defaultText)))
        .toArray(DriverPropertyInfo[]::new);
  }

  private DriverPropertyInfo describe(@Nullable String value) {
    DriverPropertyInfo info = new DriverPropertyInfo(key, value);
    info.description = description;
    info.choices =
        choices().isEmpty()
            ? null
            : choices().stream().map(Option::spelling).toArray(String[]::new);
    return info;
  }

  private @Nullable Object fromText(String text) {
    return switch (this) {
      case RULES, REPLICAS -> text;
      case ZONE -> ZoneId.of(text);
      case DROP_AFTER, DEADLOCK_TIMEOUT, RECOVERY_INTERVAL, MAX_REPLICA_LAG -> Duration.parse(text);
      case MAX_GATHER_ROWS -> Long.valueOf(text);
      case MAX_CONNECTIONS_PER_SHARD -> Integer.valueOf(text);
      default ->
          choices().stream()
              .filter(choice -> spelling(choice).equalsIgnoreCase(text))
              .findFirst()
              .orElse(null);
    };
  }

  private String expectation() {
    return switch (this) {
      case RULES -> "a file path or a classpath: location";
      case ZONE -> "a zone such as UTC, Europe/Oslo or +02:00";
      case DROP_AFTER -> "an ISO-8601 duration of zero or more, such as PT24H or P7D";
      case REPLICAS -> "hosts and databases, such as replica{0..3}:5432/shop";
      case DEADLOCK_TIMEOUT, RECOVERY_INTERVAL, MAX_REPLICA_LAG ->
          "an ISO-8601 duration from a millisecond to a day, such as PT2S or PT0.5S";
      case MAX_GATHER_ROWS -> "a whole number of 1 or more";
      case MAX_CONNECTIONS_PER_SHARD ->
          "a whole number of 2 or more, since Sherd needs one connection for itself";
      case CLOCK -> "a java.time.Clock object in the Properties";
      default ->
          choices().stream().map(Option::spelling).collect(Collectors.joining(", ", "one of ", ""));
    };
  }

  private List<?> choices() {
    if (type == Boolean.class) {
      return List.of(true, false);
    }
    return type.isEnum() ? Arrays.asList(type.getEnumConstants()) : List.of();
  }

  private static String spelling(Object choice) {
    return choice.toString().toLowerCase(Locale.ROOT);
  }

  /** Levenshtein's distance, ignoring case. */
  private static int editDistance(String a, String b) {
    int[] row = new int[b.length() + 1];
    Arrays.setAll(row, j -> j);
    for (int i = 1; i <= a.length(); i++) {
      int diagonal = row[0];
      row[0] = i;
      for (int j = 1; j <= b.length(); j++) {
        int substitution = diagonal + (a.regionMatches(true, i - 1, b, j - 1, 1) ? 0 : 1);
        diagonal = row[j];
        row[j] = Math.min(substitution, Math.min(row[j], row[j - 1]) + 1);
      }
    }
    return row[b.length()];
  }
}
