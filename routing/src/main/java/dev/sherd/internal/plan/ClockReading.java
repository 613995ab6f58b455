package dev.sherd.internal.plan;

import dev.sherd.internal.analysis.Namespace;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/**
 * One query for the expressions of a statement that read the clock, so that all have the same time.
 * Only the planning of that statement adds to it.
 */
public final class ClockReading {
  /** Every backend can give a result this many columns. */
  private static final int MOST_COLUMNS = 1000;

  private final List<String> expressions = new ArrayList<>();
  private final Deferred<ReadPlan> query;

  /** Plans the query. */
  @FunctionalInterface
  public interface Planning {
    ReadPlan plan(String sql, Namespace namespace) throws SQLException;
  }

  public ClockReading(Planning planning) {
    this.query =
        new Deferred<>(
            namespace -> planning.plan("SELECT " + String.join(", ", expressions), namespace));
  }

  public boolean isFull() {
    return expressions.size() >= MOST_COLUMNS;
  }

  public Value.Clock add(String expression) {
    expressions.add(expression);
    return new Value.Clock(this, expressions.size() - 1);
  }

  public ReadPlan query(PlanContext context) throws SQLException {
    return query.get(context);
  }

  /** Whether one of these values comes from it. */
  boolean gives(List<Value> values) {
    return values.stream()
        .anyMatch(each -> each instanceof Value.Clock time && time.reading().equals(this));
  }
}
