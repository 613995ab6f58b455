package dev.sherd.internal.constraint;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.backend.TransactionRules;
import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.ForeignKey;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.config.Options;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.exec.InnerStatements;
import dev.sherd.internal.exec.OtherRole;
import dev.sherd.internal.exec.RowPolicies;
import dev.sherd.internal.exec.StatementContext;
import dev.sherd.internal.session.ClusterServices;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.transaction.Access;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;

/**
 * Checks one foreign key for some of its values.
 *
 * <p>A child's writer locks the parent row until it commits, and a parent's writer has that row
 * locked before it looks for children. So one of two such writers always sees the other.
 */
public record ForeignKeyChecks(StatementContext execution, Table child, ForeignKey key) {
  private static final int VALUES_AT_ONCE = 500;

  /**
   * A condition and its arguments.
   *
   * @param listed the position of the one column in which the values differ
   */
  record Match(String sql, List<Argument> arguments, List<List<Argument>> values, int listed) {
    Match(String sql, List<Argument> value) {
      this(sql, value, List.of(value), 0);
    }
  }

  /**
   * Conditions that together match these values of the columns. Values that differ only in the most
   * varied column share one.
   */
  private List<Match> matches(List<String> columns, List<List<Argument>> values) {
    int listed = mostVaried(columns.size(), values);
    Map<List<Argument>, List<List<Argument>>> groups = new LinkedHashMap<>();
    for (List<Argument> value : values) {
      groups.computeIfAbsent(without(listed, value), rest -> new ArrayList<>()).add(value);
    }
    List<Match> matches = new ArrayList<>();
    for (List<List<Argument>> group : groups.values()) {
      for (int from = 0; from < group.size(); from += VALUES_AT_ONCE) {
        List<List<Argument>> some =
            group.subList(from, Math.min(group.size(), from + VALUES_AT_ONCE));
        matches.add(
            some.size() == 1
                ? new Match(reads().matching(columns), some.get(0))
                : listing(columns, listed, some));
      }
    }
    return matches;
  }

  private Match listing(List<String> columns, int listed, List<List<Argument>> values) {
    List<Argument> arguments = without(listed, values.get(0));
    arguments.add(new Argument.Many(values.stream().map(value -> value.get(listed)).toList()));
    String shared = columns.size() == 1 ? "" : reads().matching(without(listed, columns)) + " AND ";
    return new Match(
        shared + execution.syntax().quoteName(columns.get(listed)) + " IN (?)",
        arguments,
        values,
        listed);
  }

  private static int mostVaried(int columns, List<List<Argument>> values) {
    int best = 0;
    int most = 0;
    for (int column = 0; column < columns && columns > 1 && values.size() > 1; column++) {
      Set<Argument> distinct = new HashSet<>();
      for (List<Argument> value : values) {
        distinct.add(value.get(column));
      }
      if (distinct.size() >= most) {
        best = column;
        most = distinct.size();
      }
    }
    return best;
  }

  private static <T> List<T> without(int position, List<T> all) {
    List<T> rest = new ArrayList<>(all);
    rest.remove(position);
    return rest;
  }

  private List<Match> parents(List<List<Argument>> values) throws SQLException {
    if (key.parentColumns().isEmpty() && !values.isEmpty()) {
      throw SqlState.UNKNOWN_TABLE.error(
          child.name() + " refers to " + key.parent() + ", which does not exist.");
    }
    return matches(key.parentColumns(), values);
  }

  /** Conditions that together match the children of parents with these values. */
  List<Match> childrenOf(List<List<Argument>> values) throws SQLException {
    RowPolicies.requireVisibleChildren(child, key, execution);
    Table parent = execution.catalog().table(key.parent());
    if (parent == null) {
      parent = requireNonNull(execution.namespace().describer().describe(key.parent()));
    }
    List<Match> matches = new ArrayList<>();
    List<List<Argument>> plain = new ArrayList<>();
    for (List<Argument> value : values) {
      StringJoiner sql = new StringJoiner(" AND ");
      for (int i = 0; i < value.size(); i++) {
        Column own = child.column(key.columns().get(i));
        Column theirs = parent.column(key.parentColumns().get(i));
        String marker = execution.dialect().parentValue(own, theirs, value.get(i));
        sql.add(execution.syntax().quoteName(own.name()) + " = " + marker);
      }
      if (sql.toString().equals(reads().matching(key.columns()))) {
        plain.add(value);
      } else {
        matches.add(new Match(sql.toString(), value));
      }
    }
    matches.addAll(matches(key.columns(), plain));
    return matches;
  }

  /**
   * For values that children have been given.
   *
   * @param childrenExist whether nothing can have taken those children away again
   */
  public void requireParents(List<List<Argument>> values, boolean childrenExist)
      throws SQLException {
    for (Match some : parents(new HeldParents(execution).unknown(key, values))) {
      if (lockParents(some) < some.values.size()) {
        for (List<Argument> value : some.values) {
          if ((some.values.size() == 1 || !hasParent(value))
              && (childrenExist || hasChild(matches(key.columns(), List.of(value)).get(0)))) {
            RowPolicies.requireVisibleParent(child, key, execution);
            throw execution.backend().violation(child, key, false);
          }
        }
      }
    }
  }

  /** Returns whether every value has a parent. */
  boolean lockParents(List<List<Argument>> values) throws SQLException {
    boolean all = true;
    for (Match some : parents(new HeldParents(execution).unknown(key, values))) {
      all &= lockParents(some) >= some.values.size();
    }
    return all;
  }

  /** For values that parents no longer have. */
  void requireNoOrphans(List<List<Argument>> values) throws SQLException {
    for (Match some : childrenOf(values)) {
      if (hasChild(some)) {
        for (List<Argument> value : some.values) {
          if (!hasParent(value) && hasChild(childrenOf(List.of(value)).get(0))) {
            throw execution.backend().violation(child, key, true);
          }
        }
      }
    }
  }

  private boolean hasParent(List<Argument> value) throws SQLException {
    return lockParents(parents(List.of(value)).get(0)) > 0;
  }

  /** Locks and counts parents. Their shard joins as a writer, so a lost lock fails the commit. */
  private int lockParents(Match match) throws SQLException {
    ClusterServices cluster = execution.cluster();
    boolean prepares =
        cluster.backend().serverCommits() != null
            && cluster.options().commit() == Options.CommitMode.ATOMIC;
    InnerStatements inner = prepares ? new InnerStatements(execution, Access.WRITE) : reads();
    String lock = cluster.dialect().lock(Dialect.RowLock.KEEP);
    String from = "SELECT 1 FROM " + inner.name(key.parent()) + " WHERE ";
    Match query =
        probesEach(match)
            ? probing(match, from, lock)
            : new Match(from + match.sql + lock, match.arguments);
    int found =
        new OtherRole(execution)
            .asOwnerOf(key.parent(), () -> inner.query(query.sql, query.arguments).size());
    if (found >= match.values.size()) {
      new HeldParents(execution).add(key, match.values);
    }
    return found;
  }

  /** Whether a list could be slow, and the parents lie in one physical table. */
  private boolean probesEach(Match match) {
    Table parent = execution.catalog().table(key.parent());
    return match.values.size() > 1
        && key.columns().size() > 1
        && execution.has(Dialect.Trait.SCANS_KEY_PREFIXES)
        && (parent == null
            || without(match.listed, key.parentColumns()).containsAll(parent.placementColumns()));
  }

  /** A query that looks each value up by itself. NULLs fill it up, so that few texts serve. */
  private Match probing(Match match, String from, String lock) {
    int size = Integer.highestOneBit(2 * match.values.size() - 1);
    List<Argument> arguments = new ArrayList<>();
    for (int i = 0; i < size; i++) {
      arguments.add(
          i < match.values.size()
              ? match.values.get(i).get(match.listed)
              : Argument.Bound.of(null));
    }
    arguments.addAll(without(match.listed, match.values.get(0)));
    String row = "(CAST(? AS " + child.column(key.columns().get(match.listed)).type() + "))";
    return new Match(
        "SELECT 1 FROM (VALUES %s) AS sherd_keys (sherd_key) WHERE EXISTS (%s%s AND %s = sherd_key%s)"
            .formatted(
                String.join(", ", Collections.nCopies(size, row)),
                from,
                reads().matching(without(match.listed, key.parentColumns())),
                execution.syntax().quoteName(key.parentColumns().get(match.listed)),
                lock),
        arguments);
  }

  /** It is a locking read wherever that finds rows which are newer than the snapshot. */
  boolean hasChild(Match match) throws SQLException {
    String lock =
        execution.backend().transactions().writesSee() == TransactionRules.WritesSee.SNAPSHOT
            ? ""
            : execution.dialect().lock(Dialect.RowLock.KEEP);
    String sql =
        "SELECT 1 FROM " + reads().name(child.name()) + " WHERE " + match.sql + " LIMIT 1" + lock;
    return !reads().query(sql, match.arguments).isEmpty();
  }

  private InnerStatements reads() {
    return new InnerStatements(execution, Access.READ_FOR_WRITE);
  }
}
