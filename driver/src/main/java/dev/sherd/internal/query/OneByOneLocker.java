package dev.sherd.internal.query;

import dev.sherd.internal.backend.TransactionRules;
import dev.sherd.internal.exec.Rows;
import dev.sherd.internal.exec.ShardExecutor;
import dev.sherd.internal.exec.StatementContext;
import dev.sherd.internal.plan.PlanContext;
import dev.sherd.internal.plan.ReadPlan;
import dev.sherd.internal.query.cursor.ConcatRows;
import dev.sherd.internal.query.cursor.PagedRows;
import dev.sherd.internal.query.cursor.PeekedRows;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.transaction.Isolation;
import java.nio.ByteBuffer;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Runs a {@link ReadPlan.LockOneByOne}. */
final class OneByOneLocker {
  /** Beyond those that are wanted, since others may be locked or have changed. */
  private static final int SPARE_CANDIDATES = 16;

  private final StatementContext execution;
  private final ReadGateway reads;
  private final ReadPlan.LockOneByOne plan;
  private final PlanContext context;

  /** The rows that are locked, in their order, each in a result of its own. */
  private final List<Rows> found = new ArrayList<>();

  /** Their keys. */
  private final List<List<@Nullable Object>> order = new ArrayList<>();

  /** For each key, how many of its result rows are among those. */
  private final Map<List<@Nullable Object>, Integer> taken = new HashMap<>();

  /** The keys whose rows others have locked, or that no longer match. */
  private final Set<List<@Nullable Object>> passedOver = new HashSet<>();

  OneByOneLocker(StatementContext execution, ReadPlan.LockOneByOne plan, PlanContext context) {
    this.execution = execution;
    this.reads = new ReadGateway(execution);
    this.plan = plan;
    this.context = context;
  }

  /**
   * Whether candidates can be found without taking locks or missing rows. Under SERIALIZABLE every
   * InnoDB read locks. And only a read of uncommitted rows sees its transaction's writes without
   * its snapshot, which would pass over a row that another is changing instead of waiting for it.
   */
  boolean applies() throws SQLException {
    if (execution.backend().transactions().writesSee() != TransactionRules.WritesSee.LATEST_ROWS) {
      return true;
    }
    Isolation level = execution.session().settings().isolation();
    return !level.keepsSnapshot()
        || (level == Isolation.REPEATABLE_READ
            && (plan.skipsLocked()
                || Arrays.stream(execution.ring().shards())
                    .noneMatch(execution.transactions()::hasWritten)));
  }

  /**
   * Null if it has found too few rows where the gaps must be locked too, as the whole query does.
   */
  @Nullable Rows open(QueryExecutor.Page page) throws SQLException {
    try {
      long wanted = page.end();
      for (int changes = 0; !lockFirst(wanted); ) {
        requireProgress(++changes);
        forget();
      }
      if (found.size() < wanted
          && readsLatest()
          && execution.session().settings().isolation().keepsSnapshot()) {
        forget();
        return null;
      }
      if (found.isEmpty()) {
        Argument[] nulls = new Argument[plan.keyWidth()];
        Arrays.fill(nulls, Argument.Literal.NULL);
        return row(nulls, Integer.MAX_VALUE);
      }
      return new PagedRows(new ConcatRows(found), page.offset(), page.limit(), execution.control());
    } catch (SQLException | RuntimeException e) {
      Rows.closeAll(found);
      throw e;
    }
  }

  /** Whether the result must be the first rows as they are once all are locked, as on InnoDB. */
  private boolean readsLatest() {
    return !plan.skipsLocked()
        && execution.backend().transactions().writesSee() == TransactionRules.WritesSee.LATEST_ROWS;
  }

  /** Returns false if the rows that it has locked are no longer the first. */
  private boolean lockFirst(long wanted) throws SQLException {
    long asked = Math.min(wanted, Integer.MAX_VALUE) + SPARE_CANDIDATES;
    for (int changes = 0; found.size() < wanted; ) {
      List<Argument.Fetched[]> candidates = candidates(asked);
      if (!lockInOrder(candidates, wanted)) {
        requireProgress(++changes);
      } else if (candidates.size() < asked) {
        break;
      } else {
        asked *= 4;
      }
    }
    return !readsLatest()
        || order.equals(
            candidates(asked).stream().limit(wanted).map(OneByOneLocker::keyOf).toList());
  }

  private void forget() throws SQLException {
    Rows.closeAll(found);
    found.clear();
    order.clear();
    taken.clear();
  }

  private static List<@Nullable Object> keyOf(Argument.Fetched[] candidate) {
    List<@Nullable Object> key = new ArrayList<>();
    for (Argument.Fetched part : candidate) {
      key.add(part.value() instanceof byte[] bytes ? ByteBuffer.wrap(bytes) : part.value());
    }
    return key;
  }

  private void requireProgress(int changes) throws SQLException {
    execution.control().check();
    if (changes > 10_000) {
      throw SqlState.ROLLED_BACK.error("The rows that this statement was to lock kept changing.");
    }
  }

  /** A row that moves is locked, and so may be missed by a query that skips such rows. */
  private List<Argument.Fetched[]> candidates(long most) throws SQLException {
    return plan.skipsLocked()
        ? scan(most)
        : LockGuard.of(execution).findCandidates(() -> scan(most));
  }

  private List<Argument.Fetched[]> scan(long most) throws SQLException {
    IndexReader.of(execution).forget();
    execution.guideLocks(true);
    PlanContext limited = context.with(plan.paging().shardLimit(), Argument.Bound.of(most));
    try (Rows rows = reads.open(plan.candidates(), limited, ShardExecutor.Fetch.ALL)) {
      return execution.gather(rows, "the rows that it may have to lock", "Lower the LIMIT").stream()
          .map(row -> Arrays.copyOfRange(row, row.length - plan.keyWidth(), row.length))
          .toList();
    } finally {
      execution.guideLocks(false);
    }
  }

  /** Returns false if a row has changed while it was awaited, so that the order may be another. */
  private boolean lockInOrder(List<Argument.Fetched[]> candidates, long wanted)
      throws SQLException {
    Map<List<@Nullable Object>, Integer> met = new HashMap<>();
    for (int i = 0; i < candidates.size() && found.size() < wanted; i++) {
      List<@Nullable Object> key = keyOf(candidates.get(i));
      int had = taken.getOrDefault(key, 0);
      if (met.merge(key, 1, Integer::sum) > had && !passedOver.contains(key)) {
        PeekedRows row = row(candidates.get(i), had);
        if (row.hasAny()) {
          found.add(row);
          order.add(key);
          taken.put(key, had + 1);
        } else {
          row.close();
          if (!plan.skipsLocked() && !execution.session().settings().writesInSnapshot()) {
            return false;
          }
          passedOver.add(key);
        }
      }
    }
    return true;
  }

  private PeekedRows row(Argument[] key, int skipped) throws SQLException {
    Argument[] arguments = Arrays.copyOf(key, key.length + 1, Argument[].class);
    arguments[key.length] = Argument.Bound.of((long) skipped);
    return new PeekedRows(
        reads.part(plan.row(), context.with(plan.paging().shardLimit(), arguments)));
  }
}
