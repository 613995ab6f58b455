package dev.sherd.internal.plan;

import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.plan.prune.KeyFilter;
import dev.sherd.internal.plan.text.ShardSql;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * An UPDATE or a DELETE. The shards run it themselves where that is safe.
 *
 * @param query null if it never is
 * @param colocated whether the rows of each shard need no other shard
 * @param keptKeys assignments to placement columns, which are safe if they change nothing
 * @param limited whether a LIMIT allows only one statement
 * @param readsItself whether a statement could see what an earlier one did to another partition
 * @param independent whether it reads no table but the one that it writes
 * @param touchesForeignKeys whether Sherd must see its rows unless foreign keys are turned off
 * @param locking locks and counts the rows that {@code query} would write, and is routed alike
 * @param keeping is tried before the rows are changed one by one
 */
public record UpdateDeletePlan(
    Table table,
    @Nullable ShardQuery query,
    boolean colocated,
    List<KeptKey> keptKeys,
    boolean limited,
    boolean readsItself,
    boolean independent,
    boolean touchesForeignKeys,
    ReturningKind returns,
    Deferred<ShardQuery> locking,
    Deferred<Optional<KeepingUpdate>> keeping,
    Deferred<RowByRowPlan> otherwise)
    implements Plan.Step {

  /** A value assigned to a placement column, and what the WHERE demands of that column. */
  public record KeptKey(KeyFilter demanded, Value assigned) {}

  /** What the shards are sent, or null if the rows must be changed one by one. */
  public @Nullable List<ShardSql> statements(PlanContext context) throws SQLException {
    if (query == null || (touchesForeignKeys && context.services().enforcesForeignKeys())) {
      return null;
    }
    for (KeptKey key : keptKeys) {
      if (!key.demanded().requiresValue(0, context.resolve(key.assigned()), context)) {
        return null;
      }
    }
    ShardSql point = table.keyed() ? query.onPoint(context) : null;
    if (point != null) {
      return List.of(point);
    }
    BitSet shards = query.shards(context);
    if (table.broadcast()) {
      Arrays.stream(context.ring().shards()).forEach(shards::set);
    } else if (!colocated && shards.cardinality() > 1) {
      return null;
    }
    List<ShardSql> statements = query.on(shards, context);
    boolean several = statements.size() > 1;
    boolean severalOnAShard =
        several && statements.stream().map(ShardSql::shard).distinct().count() < statements.size();
    return (limited && several) || (readsItself && severalOnAShard) ? null : statements;
  }

  /** Null unless {@link ShardQuery#shardOnPoint} is all that it takes to route the whole write. */
  public @Nullable ShardQuery onePoint() {
    return query != null
            && query.point() != null
            && !query.hasSlots()
            && table.keyed()
            && isSelfContained()
        ? query
        : null;
  }

  private boolean isSelfContained() {
    return independent
        && !touchesForeignKeys
        && keptKeys.isEmpty()
        && returns == ReturningKind.NOTHING;
  }

  /** See {@link ShardQuery#onLikelyShard}. If it finds a row, the write is done. */
  public @Nullable ShardSql onLikelyShard(PlanContext context) throws SQLException {
    return query != null && isSelfContained() ? query.onLikelyShard(context) : null;
  }

  /** See {@link KeepingUpdate#statement}. */
  public @Nullable ShardSql keepingWatchedColumns(PlanContext context) throws SQLException {
    KeepingUpdate update =
        returns == ReturningKind.NOTHING ? keeping.get(context).orElse(null) : null;
    return update == null ? null : update.statement(context);
  }

  /** Statements that lock and count the rows of {@link #statements}, in the same order. */
  public List<ShardSql> lockingStatements(PlanContext context) throws SQLException {
    ShardQuery counting = locking.get(context);
    return counting.on(counting.shards(context), context);
  }
}
