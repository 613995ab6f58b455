package dev.sherd.internal.query;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.exec.ReadView;
import dev.sherd.internal.exec.Rows;
import dev.sherd.internal.exec.ShardExecutor.Fetch;
import dev.sherd.internal.exec.StatementContext;
import dev.sherd.internal.plan.GatherInput;
import dev.sherd.internal.plan.GatherInput.InputColumn;
import dev.sherd.internal.plan.PlanContext;
import dev.sherd.internal.plan.ReadPlan;
import dev.sherd.internal.plan.text.ShardSql;
import dev.sherd.internal.result.ColumnInfo;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.sql.SqlState;
import java.nio.ByteBuffer;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Runs one gather: fills the scratch tables, and finishes the query over them. */
final class GatherExecutor {
  /** Up to this many distinct values of one input are sent along to narrow another. */
  private static final int MOST_KEYS = 5000;

  /** So many rows are worth no index, and where the backend can do without one, no table. */
  private static final int FEW_ROWS = 200;

  /** So many need no table either, if the finishing query can read them once and hash them. */
  private static final int FEW_JOINED_ROWS = 2500;

  /** Partial results are read once, so more of them can do without a table. */
  private static final int FEW_PARTIAL_ROWS = 10_000;

  private static final int FEW_CHARACTERS = 1_000_000;

  private final StatementContext execution;
  private final ReadPlan.Gather plan;
  private final PlanContext context;
  private final ReadGateway reads;

  /** For each column that a reduction needs, its values; gone once there are too many. */
  private final Map<InputColumn, Map<Object, Argument>> keys = new HashMap<>();

  private final List<String> slots = new ArrayList<>();
  private final List<String> partialTypes = new ArrayList<>();
  private @Nullable ScratchSpace space;
  private long gathered;

  GatherExecutor(StatementContext execution, ReadPlan.Gather plan, PlanContext context) {
    this.execution = execution;
    this.plan = plan;
    this.context = context;
    this.reads = new ReadGateway(execution);
    for (GatherInput input : plan.inputs()) {
      for (GatherInput.Reduction reduction : input.reductions()) {
        reduction.by().forEach(column -> keys.put(column, new LinkedHashMap<>()));
      }
    }
  }

  Rows open(Fetch fetch, boolean outermost) throws SQLException {
    if (execution.isWatched()) {
      throw SqlState.REFUSED.error(
          "This statement needs rows of several shards in one place, where Sherd could not follow LAST_INSERT_ID or a function that builds SQL. Call that in a statement of its own.");
    }
    try {
      for (GatherInput input : plan.inputs()) {
        load(input, outermost);
      }
      slots.addAll(partialTypes);
      ShardSql finish = plan.finish().fill(scratch().shard(), context, List.of(), slots);
      if (outermost) {
        execution.verifyReads();
      }
      return scratch().finish(finish, fetch, outermost ? describe() : null);
    } catch (SQLException | RuntimeException e) {
      Jdbc.discard(space);
      throw e;
    }
  }

  /** It is opened late, when the connections that closed the gates may be free again. */
  private ScratchSpace scratch() throws SQLException {
    if (space == null) {
      space = new ScratchSpace(execution);
    }
    return space;
  }

  private List<ColumnInfo> describe() throws SQLException {
    List<ColumnInfo> columns = execution.planned().described().get(plan.original());
    if (columns == null) {
      ShardSql sql = plan.original().fill(execution.session().home().shard(), context, List.of());
      columns = requireNonNull(Descriptions.of(sql, execution));
      execution.planned().described().put(plan.original(), columns);
    }
    return columns;
  }

  private void load(GatherInput input, boolean outermost) throws SQLException {
    int position = slots.size();
    long most = execution.cluster().options().maxGatherRows();
    long before = gathered;
    // One row past the limit is enough to know that it is passed.
    Fetch fetch =
        new Fetch(
            plan.partial() ? 0 : Fetch.STREAM.fetchSize(),
            input.firstRowOnly() ? 1 : input.dropsRepeats() ? 0 : most - gathered + 1,
            plan.partial() && input.plan() instanceof ReadPlan.Scatter);
    List<InputColumn> keyColumns =
        keys.keySet().stream().filter(key -> key.input() == position).toList();
    // The shards' queries come first: they can be cancelled while they wait for a lock.
    try (Rows rows = narrowest(input, fetch)) {
      ReadView view = outermost ? execution.usedView() : null;
      if (view != null) {
        view.verifyEarly();
      }
      ShardSql empty = input.empty().fill(scratch().shard(), context, List.of());
      if (plan.partial() && rows != null) {
        partialTypes.addAll(rows.typeNames());
      }
      List<Argument.Fetched[]> held = new ArrayList<>();
      long characters = 0;
      Set<@Nullable Object> seen = new HashSet<>();
      while (rows != null && !(input.firstRowOnly() && gathered > before) && rows.next()) {
        Argument.Fetched[] row = rows.fetchRow();
        if (input.dropsRepeats() && isRepeat(row[0].value(), seen)) {
          continue;
        }
        if (++gathered > most) {
          throw execution.pastGatherLimit(
              input.label() + ", gathered because " + plan.reason(),
              "Filter its rows, join on distribution keys, make a small table BROADCAST");
        }
        keyColumns.forEach(column -> remember(column, row[column.column() - 1]));
        if (slots.size() > position) {
          scratch().add(row);
        } else {
          held.add(row);
          characters += characters(row);
          if ((held.size() > mostHeld(input) || characters > FEW_CHARACTERS)
              && execution.backend().makesScratchTables()) {
            store(input, empty, held);
          }
        }
      }
      if (slots.size() == position) {
        String inline = scratch().inline(empty, held, !plan.partial() && held.size() > FEW_ROWS);
        if (inline != null) {
          slots.add(inline);
          return;
        }
        store(input, empty, held);
      }
    }
    scratch().flush();
    if (gathered - before > FEW_ROWS
        && !plan.partial()
        && execution.backend().makesScratchTables()) {
      scratch().index(slots.get(position), input.indexes());
    }
  }

  private int mostHeld(GatherInput input) {
    return plan.partial() ? FEW_PARTIAL_ROWS : input.hashed() ? FEW_JOINED_ROWS : FEW_ROWS;
  }

  /** Only the first values are remembered, since a repeat that passes does no harm. */
  private static boolean isRepeat(@Nullable Object value, Set<@Nullable Object> seen) {
    return seen.size() < MOST_KEYS ? !seen.add(value) : seen.contains(value);
  }

  private void store(GatherInput input, ShardSql empty, List<Argument.Fetched[]> rows)
      throws SQLException {
    slots.add(scratch().create(input.columns(), empty));
    for (Argument.Fetched[] row : rows) {
      scratch().add(row);
    }
    rows.clear();
  }

  private static long characters(Argument.Fetched[] row) {
    long sum = 0;
    for (Argument.Fetched each : row) {
      sum += each.value() instanceof String text ? text.length() : 0;
    }
    return sum;
  }

  private void remember(InputColumn column, Argument.Fetched fetched) {
    Map<Object, Argument> values = keys.get(column);
    Object value = fetched.value();
    if (values != null && value != null) {
      values.putIfAbsent(value instanceof byte[] bytes ? ByteBuffer.wrap(bytes) : value, fetched);
      if (values.size() > MOST_KEYS) {
        keys.remove(column);
      }
    }
  }

  /** Null if an earlier input shows that no row can match. */
  private @Nullable Rows narrowest(GatherInput input, Fetch fetch) throws SQLException {
    GatherInput.Reduction best = null;
    long fewest = MOST_KEYS + 1;
    for (GatherInput.Reduction reduction : input.reductions()) {
      long combinations = combinations(reduction);
      if (combinations < fewest) {
        best = reduction;
        fewest = combinations;
        if (reduction.by().size() > 1) {
          // It is as narrow as each of its parts.
          break;
        }
      }
    }
    if (best == null) {
      return reads.open(input.plan(), context, fetch);
    }
    boolean probes = best.probes();
    Argument[] values =
        best.by().stream()
            .map(
                column ->
                    new Argument.Many(
                        List.copyOf(requireNonNull(keys.get(column)).values()), probes))
            .toArray(Argument[]::new);
    return fewest == 0
        ? null
        : reads.open(
            best.plan().get(context),
            context.with(best.argument(), values),
            probes ? Fetch.ALL : fetch);
  }

  /** A backend may look each one up. More than {@link #MOST_KEYS} stands for too many. */
  private long combinations(GatherInput.Reduction reduction) {
    long product = 1;
    for (InputColumn column : reduction.by()) {
      Map<Object, Argument> values = keys.get(column);
      if (values == null) {
        return Long.MAX_VALUE;
      }
      product = Math.min(MOST_KEYS + 1, product * values.size());
    }
    return product;
  }
}
