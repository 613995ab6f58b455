package dev.sherd.internal.exec;

import dev.sherd.internal.backend.Backend;
import dev.sherd.internal.catalog.GlobalIndex;
import dev.sherd.internal.cluster.Link;
import dev.sherd.internal.plan.Footprint;
import dev.sherd.internal.plan.IndexEntries;
import dev.sherd.internal.plan.IndexLookup;
import dev.sherd.internal.plan.ShardSql;
import dev.sherd.internal.session.Session;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Asks global indexes where rows lie, once for each question of a statement. */
final class IndexReader {
  private final Execution execution;
  private final Map<List<ShardSql>, Optional<Set<IndexLookup.Lead>>> answers = new HashMap<>();
  private final List<Asked> untold = new ArrayList<>();

  /** A question that was sent. */
  record Asked(GlobalIndex index, List<ShardSql> statements) {}

  IndexReader(Execution execution) {
    this.execution = execution;
  }

  @Nullable Collection<IndexLookup.Lead> lookUp(GlobalIndex index, List<ShardSql> statements)
      throws SQLException {
    Optional<Set<IndexLookup.Lead>> answer = answers.get(statements);
    if (answer == null) {
      answer = ask(statements);
      answers.put(statements, answer);
      untold.add(new Asked(index, statements));
    }
    return answer.orElse(null);
  }

  /** The questions since this was last called. */
  List<Asked> takeAsked() {
    List<Asked> asked = List.copyOf(untold);
    untold.clear();
    return asked;
  }

  private Optional<Set<IndexLookup.Lead>> ask(List<ShardSql> statements) throws SQLException {
    Session session = execution.session;
    Footprint footprint = session.footprint();
    Set<IndexLookup.Lead> leads = new HashSet<>();
    boolean few = true;
    for (ShardSql sql : statements) {
      if (footprint.locksRows() && mayLagBehindWrites(sql.shard())) {
        Link spare = session.links().borrow(sql.shard(), false);
        try (Rows rows = execution.runner.query(spare, sql, Runner.Fetch.ALL)) {
          few &= collect(rows, leads);
        } finally {
          session.links().giveBack(spare, false);
        }
      }
    }
    List<ShardRows> results;
    session.expect(Footprint.NONE);
    try {
      Session.Access access =
          execution.readAccess() == Session.Access.READ
              ? Session.Access.READ
              : Session.Access.READ_FOR_WRITE;
      results = execution.runner.queries(statements, access, Runner.Fetch.ALL, false);
    } finally {
      session.expect(footprint);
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
    Backend backend = execution.cluster.backend();
    return backend.has(Backend.Trait.SERVER)
        && !backend.has(Backend.Trait.WRITES_IN_SNAPSHOT)
        && execution.session.hasJoined(shard)
        && execution.session.settings().isolation() >= Connection.TRANSACTION_REPEATABLE_READ;
  }

  /** Returns whether that was all. */
  private static boolean collect(Rows rows, Set<IndexLookup.Lead> leads) throws SQLException {
    int count = 0;
    for (; rows.next(); count++) {
      leads.add(IndexEntries.lead(rows.holder(1), 1));
    }
    return count <= IndexLookup.MOST_ENTRIES;
  }
}
