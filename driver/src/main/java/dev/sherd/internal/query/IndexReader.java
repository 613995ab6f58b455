package dev.sherd.internal.query;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.catalog.GlobalIndex;
import dev.sherd.internal.error.StaleCatalogException;
import dev.sherd.internal.exec.Rows;
import dev.sherd.internal.exec.ShardRows;
import dev.sherd.internal.exec.StatementContext;
import dev.sherd.internal.plan.IndexEntries;
import dev.sherd.internal.plan.prune.IndexLookup;
import dev.sherd.internal.plan.prune.IndexLookup.RowLocation;
import dev.sherd.internal.plan.text.ShardSql;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Looks up in global indexes where rows lie. Each look-up runs once for a statement. */
public final class IndexReader {
  private final StatementContext execution;
  private final ReadGateway reads;

  /** For each look-up, the number of entries at each location; empty if there are too many. */
  private final Map<List<ShardSql>, Optional<Map<RowLocation, Integer>>> results = new HashMap<>();

  private final List<Asked> unexplained = new ArrayList<>();

  /** A look-up that was sent. */
  public record Asked(GlobalIndex index, List<ShardSql> statements) {}

  public static IndexReader of(StatementContext execution) {
    return execution.attachment(IndexReader.class, IndexReader::new);
  }

  private IndexReader(StatementContext execution) {
    this.execution = execution;
    this.reads = new ReadGateway(execution);
  }

  /** Null if there are too many entries. */
  public @Nullable Collection<RowLocation> lookUp(GlobalIndex index, List<ShardSql> statements)
      throws SQLException {
    if (!results.containsKey(statements)) {
      results.put(statements, read(statements, false));
      unexplained.add(new Asked(index, statements));
    }
    return requireNonNull(results.get(statements)).map(Map::keySet).orElse(null);
  }

  /** The look-ups since this was last called, for EXPLAIN. */
  public List<Asked> takeAsked() {
    List<Asked> asked = List.copyOf(unexplained);
    unexplained.clear();
    return asked;
  }

  /** The shards that have been asked. */
  BitSet shards() {
    BitSet shards = new BitSet();
    results.keySet().forEach(statements -> statements.forEach(sql -> shards.set(sql.shard())));
    return shards;
  }

  /** Whether the statement has been routed by a look-up. */
  public boolean isUsed() {
    return !results.isEmpty();
  }

  /** Whether one shard has answered for all the rows of the statement, and at one moment. */
  boolean isOneAnswer() {
    return results.size() == 1
        && results.keySet().iterator().next().size() == 1
        && results.values().iterator().next().isPresent();
  }

  /** Whether look-ups have listed every row that the statement can find. */
  boolean isComplete() {
    return isUsed() && results.values().stream().allMatch(Optional::isPresent);
  }

  int lookUps() {
    return results.size();
  }

  /** Makes the next look-ups ask again. */
  public void forget() {
    results.clear();
  }

  /** How many entries the look-ups have found. */
  public long entries() {
    return results.isEmpty()
        ? 0
        : results.values().stream()
            .flatMap(Optional::stream)
            .flatMap(locations -> locations.values().stream())
            .mapToLong(count -> count)
            .sum();
  }

  /**
   * Whether a write that has found no row should look again, since another transaction may have
   * been moving one. If so, the cached results are dropped.
   */
  public boolean shouldRetry() throws SQLException {
    boolean missed = mayHaveMissed(0);
    if (missed) {
      results.clear();
    }
    return missed;
  }

  /** Starts a write again if a row that it did not find has moved since the look-up. */
  public void requireUnmoved(long found) throws SQLException {
    if (!mayHaveMissed(found)) {
      return;
    }
    for (Map.Entry<List<ShardSql>, Optional<Map<RowLocation, Integer>>> result :
        results.entrySet()) {
      if (result.getValue().isPresent()) {
        Map<RowLocation, Integer> then = result.getValue().get();
        Map<RowLocation, Integer> now = read(result.getKey(), true).orElse(then);
        if (exceeds(then, now) && exceeds(now, then)) {
          throw new StaleCatalogException(
              "Another transaction moved a row that this statement was to change.");
        }
      }
    }
  }

  /** No row can be moving under a writer lock, and a {@link LockGuard} notices one by itself. */
  private boolean mayHaveMissed(long found) throws SQLException {
    boolean missed =
        execution.backend().locksRows()
            && !LockGuard.of(execution).isActive()
            && found >= 0
            && found < entries();
    if (missed) {
      reads.require(Visibility.PREPARED_COMMITS);
    }
    return missed;
  }

  private static boolean exceeds(Map<RowLocation, Integer> some, Map<RowLocation, Integer> others) {
    return some.entrySet().stream()
        .anyMatch(each -> each.getValue() > others.getOrDefault(each.getKey(), 0));
  }

  private Optional<Map<RowLocation, Integer>> read(List<ShardSql> statements, boolean latestOnly)
      throws SQLException {
    Map<RowLocation, Integer> locations = new HashMap<>();
    List<ShardSql> inTransaction = new ArrayList<>();
    boolean complete = true;
    for (ShardSql sql : statements) {
      try (Rows latest = reads.pastSnapshot(sql)) {
        complete &= latest == null || collect(latest, locations);
        if (latest != null && reads.wouldStartSnapshot(sql.shard())) {
          complete &= collectOwn(sql, locations);
        } else if (latest == null || !latestOnly) {
          inTransaction.add(sql);
        }
      }
    }
    List<ShardRows> entries = reads.index(inTransaction);
    try {
      for (ShardRows rows : entries) {
        complete &= collect(rows, locations);
      }
    } finally {
      Rows.closeAll(entries);
    }
    return complete ? Optional.of(locations) : Optional.empty();
  }

  /** Finds the transaction's own entries without giving their shard a snapshot. */
  private boolean collectOwn(ShardSql sql, Map<RowLocation, Integer> locations)
      throws SQLException {
    if (!execution.transactions().hasWritten(sql.shard())) {
      return true;
    }
    try (Rows uncommitted = reads.aside(sql, true)) {
      return collect(uncommitted, locations);
    }
  }

  /** Returns false if the look-up's limit cut the entries off. */
  private static boolean collect(Rows rows, Map<RowLocation, Integer> locations)
      throws SQLException {
    Map<RowLocation, Integer> read = new HashMap<>();
    int count = 0;
    for (; rows.next(); count++) {
      read.merge(IndexEntries.location(rows.holder(1), 1), 1, Integer::sum);
    }
    read.forEach((location, entries) -> locations.merge(location, entries, Math::max));
    return count <= IndexLookup.MOST_ENTRIES;
  }
}
