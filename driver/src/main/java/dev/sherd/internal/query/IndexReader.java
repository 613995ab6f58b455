package dev.sherd.internal.query;

import dev.sherd.internal.backend.Backend;
import dev.sherd.internal.catalog.GlobalIndex;
import dev.sherd.internal.error.StaleCatalogException;
import dev.sherd.internal.exec.Rows;
import dev.sherd.internal.exec.ShardExecutor;
import dev.sherd.internal.exec.ShardRows;
import dev.sherd.internal.exec.StatementContext;
import dev.sherd.internal.metadata.FanOutLatency;
import dev.sherd.internal.plan.Footprint;
import dev.sherd.internal.plan.IndexEntries;
import dev.sherd.internal.plan.prune.IndexLookup;
import dev.sherd.internal.plan.text.ShardSql;
import dev.sherd.internal.pool.ShardConnection;
import dev.sherd.internal.session.Session;
import dev.sherd.internal.transaction.Access;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Asks global indexes where rows lie, once for each question of a statement. */
public final class IndexReader {
  private final StatementContext execution;

  /** For each question, how many entries give each lead; empty if there are too many. */
  private final Map<List<ShardSql>, Optional<Map<IndexLookup.RowLocation, Integer>>> answers =
      new HashMap<>();

  private final List<Asked> untold = new ArrayList<>();

  /** A question that was sent. */
  public record Asked(GlobalIndex index, List<ShardSql> statements) {}

  public static IndexReader of(StatementContext execution) {
    return execution.part(IndexReader.class, IndexReader::new);
  }

  private IndexReader(StatementContext execution) {
    this.execution = execution;
  }

  public @Nullable Collection<IndexLookup.RowLocation> lookUp(
      GlobalIndex index, List<ShardSql> statements) throws SQLException {
    Optional<Map<IndexLookup.RowLocation, Integer>> answer = answers.get(statements);
    if (answer == null) {
      answer = ask(statements, false);
      answers.put(statements, answer);
      untold.add(new Asked(index, statements));
    }
    return answer.map(Map::keySet).orElse(null);
  }

  /** How many rows the answers have led to. */
  public long entries() {
    return answers.isEmpty()
        ? 0
        : answers.values().stream()
            .flatMap(Optional::stream)
            .flatMap(leads -> leads.values().stream())
            .mapToLong(count -> count)
            .sum();
  }

  /**
   * For a write that has found no row: whether one may have been on its way to another place. If so
   * it has arrived now, and the index will be asked again.
   */
  public boolean forgetsMissed() throws SQLException {
    boolean missed = mayHaveMissed(0);
    if (missed) {
      answers.clear();
    }
    return missed;
  }

  /** Starts a write again if a row that it did not find has moved since the index was asked. */
  public void requireUnmoved(long found) throws SQLException {
    if (!mayHaveMissed(found)) {
      return;
    }
    for (Map.Entry<List<ShardSql>, Optional<Map<IndexLookup.RowLocation, Integer>>> answer :
        answers.entrySet()) {
      if (answer.getValue().isPresent()) {
        Map<IndexLookup.RowLocation, Integer> then = answer.getValue().get();
        Map<IndexLookup.RowLocation, Integer> now = ask(answer.getKey(), true).orElse(then);
        if (exceeds(then, now) && exceeds(now, then)) {
          throw new StaleCatalogException(
              "Another transaction moved a row that this statement was to change.");
        }
      }
    }
  }

  private boolean mayHaveMissed(long found) throws SQLException {
    boolean missed =
        execution.cluster().backend().has(Backend.Trait.SERVER) && found >= 0 && found < entries();
    if (missed) {
      execution.awaitCommits();
    }
    return missed;
  }

  private static boolean exceeds(
      Map<IndexLookup.RowLocation, Integer> some, Map<IndexLookup.RowLocation, Integer> others) {
    return some.entrySet().stream()
        .anyMatch(lead -> lead.getValue() > others.getOrDefault(lead.getKey(), 0));
  }

  /** The questions since this was last called. */
  public List<Asked> takeAsked() {
    List<Asked> asked = List.copyOf(untold);
    untold.clear();
    return asked;
  }

  private Optional<Map<IndexLookup.RowLocation, Integer>> ask(
      List<ShardSql> statements, boolean latestOnly) throws SQLException {
    Session session = execution.session();
    Footprint footprint = execution.footprint();
    Map<IndexLookup.RowLocation, Integer> leads = new HashMap<>();
    List<ShardSql> own = new ArrayList<>(statements);
    boolean few = true;
    for (ShardSql sql : statements) {
      if (footprint.locksRows() && mayLagBehindWrites(sql.shard())) {
        try (ShardConnection spare = session.separateConnection(sql.shard());
            Rows rows = execution.shards().query(spare, sql, ShardExecutor.Fetch.ALL)) {
          few &= collect(rows, leads);
        }
        if (latestOnly) {
          own.remove(sql);
        }
      }
    }
    List<ShardRows> results;
    execution.expect(footprint.reading());
    try {
      Access access = execution.readAccess() == Access.READ ? Access.READ : Access.READ_FOR_WRITE;
      results =
          execution
              .shards()
              .queries(own, access, ShardExecutor.Fetch.ALL, false, new FanOutLatency());
    } finally {
      execution.expect(footprint);
    }
    try {
      for (ShardRows rows : results) {
        few &= collect(rows, leads);
      }
    } finally {
      Rows.closeAll(results);
    }
    return few ? Optional.of(leads) : Optional.empty();
  }

  /**
   * On MariaDB and MySQL a write finds the latest rows, and a plain read only those of its
   * snapshot. Locking the entries would cure that too, but invite deadlocks.
   */
  private boolean mayLagBehindWrites(int shard) throws SQLException {
    Backend backend = execution.cluster().backend();
    return backend.has(Backend.Trait.SERVER)
        && !backend.has(Backend.Trait.WRITES_IN_SNAPSHOT)
        && execution.session().transactions().participant(shard) != null
        && execution.session().settings().isolation().keepsSnapshot();
  }

  /** Returns whether that was all. */
  private static boolean collect(Rows rows, Map<IndexLookup.RowLocation, Integer> leads)
      throws SQLException {
    Map<IndexLookup.RowLocation, Integer> read = new HashMap<>();
    int count = 0;
    for (; rows.next(); count++) {
      read.merge(IndexEntries.location(rows.holder(1), 1), 1, Integer::sum);
    }
    read.forEach((lead, entries) -> leads.merge(lead, entries, Math::max));
    return count <= IndexLookup.MOST_ENTRIES;
  }
}
