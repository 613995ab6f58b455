package dev.sherd.internal.advisor;

import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.Entry;
import dev.sherd.internal.catalog.ForeignKey;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.ddl.change.TableFacts;
import dev.sherd.internal.ddl.table.TableDefinition;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.keygen.Ordered;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads the tables, their sizes and their skew. */
final class Survey {
  private static final int PATIENCE_SECONDS = 10;

  private final Connection logical;
  private final PlanningContext context;

  /**
   * How the rows spread over a column's values.
   *
   * @param largestShare that of the commonest value
   */
  record Spread(long values, double largestShare) {}

  /** The connection is the plain database's, or the whole cluster's. */
  Survey(Connection logical, PlanningContext context) {
    this.logical = logical;
    this.context = context;
  }

  /** Without views, and without the backend's own partitions, whose keys count as their table's. */
  List<Profile> tables(List<ObjectName> names) throws SQLException {
    Set<ObjectName> views =
        context.code().views().stream().map(each -> each.view().name()).collect(Collectors.toSet());
    List<Profile> profiles = new ArrayList<>();
    for (ObjectName name : names) {
      Entry entry = context.catalog().entry(name);
      if (!views.contains(name)
          && (entry == null || entry instanceof Table || entry instanceof Entry.Vacated)
          && context.code().materializedQuery(name).isEmpty()
          && context.code().ancestors(name).isEmpty()) {
        profiles.add(profile(context.table(name)));
      }
    }
    profiles.sort(
        Comparator.comparing((Profile each) -> each.name().schema())
            .thenComparing(each -> each.name().name()));
    return profiles;
  }

  private Profile profile(Table table) throws SQLException {
    TableFacts facts = context.facts(table.name());
    List<ForeignKey> keys =
        new ArrayList<>(
            table.foreignKeys().stream()
                .filter(key -> table.hasStandIn() || !key.byBackend())
                .toList());
    for (ObjectName holder :
        table.hasStandIn()
            ? List.<ObjectName>of()
            : Stream.concat(Stream.of(table.name()), facts.partitions().stream().limit(1))
                .toList()) {
      for (ForeignKey key : new TableDefinition(holder, context).foreignKeys(table)) {
        ObjectName parent = key.parent().sibling(context.catalog().toLogical(key.parent().name()));
        keys.add(key.to(parent, key.parentColumns()));
      }
    }
    String key = table.primaryKey().size() == 1 ? table.primaryKey().get(0) : null;
    long[] count =
        numbers("SELECT count(*) AS sherd_rows FROM " + table.name().quoted(context.syntax()));
    return new Profile(
        table.withKeys(table.indexes(), keys),
        count.length == 0 ? Profile.TOO_MANY : count[0],
        key == null ? null : countedKey(table.column(key), facts.keys().get(key)));
  }

  private static Profile.@Nullable CountedKey countedKey(
      Column key, TableFacts.@Nullable NativeKeys own) {
    Column.Identity identity = key.identity();
    if (identity == null) {
      return own == null
          ? null
          : new Profile.CountedKey(key.name(), own.increment() == 1, own.always());
    }
    boolean stepsByOne =
        identity.sequence().colocated()
            || (identity.sequence().order() instanceof Ordered order && order.increment() == 1);
    return new Profile.CountedKey(key.name(), stepsByOne, identity.always());
  }

  /**
   * Whether a statement in the server's statistics was one of Sherd's, such as an earlier survey's.
   */
  static boolean isOwn(String sql) {
    return sql.contains("sherd_");
  }

  /** Null if the table is empty, or too large to tell in time. */
  @Nullable Spread spread(Place place) throws SQLException {
    long[] found =
        numbers(
            "SELECT count(*), max(n), sum(n) FROM (SELECT count(*) AS n FROM %s GROUP BY %s) AS sherd_rows"
                .formatted(
                    place.table().quoted(context.syntax()),
                    context.syntax().quoteName(place.column())));
    return found.length == 0 || found[0] == 0
        ? null
        : new Spread(found[0], found[1] / (double) found[2]);
  }

  /** The query's one row; empty if it takes too long, or would gather too much. */
  private long[] numbers(String sql) throws SQLException {
    long start = System.nanoTime();
    try (Statement statement = logical.createStatement()) {
      statement.setQueryTimeout(PATIENCE_SECONDS);
      try (ResultSet row = statement.executeQuery(sql)) {
        row.next();
        long[] numbers = new long[row.getMetaData().getColumnCount()];
        for (int i = 0; i < numbers.length; i++) {
          numbers[i] = row.getLong(i + 1);
        }
        return numbers;
      }
    } catch (SQLException e) {
      if (System.nanoTime() - start < TimeUnit.SECONDS.toNanos(PATIENCE_SECONDS)
          && !SqlState.PAST_LIMIT.matches(e)) {
        throw e;
      }
      return new long[0];
    }
  }
}
