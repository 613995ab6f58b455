package dev.sherd.internal.write;

import dev.sherd.internal.plan.CompoundPlan;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.sql.SqlState;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Runs a MERGE. Each source row is matched before any is written, as in one snapshot. */
final class MergeExecutor {
  private final CompoundExecutor statements;
  private final CompoundPlan.Merge plan;
  private final Set<List<@Nullable Object>> changed = new HashSet<>();

  /** A statement, with its source row and the key of its target row. */
  @SuppressWarnings("ArrayRecordComponent") // Actions are never compared.
  private record Action(String sql, Argument.Fetched[] source, Argument.Fetched[] key) {}

  MergeExecutor(CompoundExecutor statements, CompoundPlan.Merge plan) {
    this.statements = statements;
    this.plan = plan;
  }

  long run() throws SQLException {
    List<Argument.Fetched[]> source = statements.rows(plan.source());
    if (source.size() > 1 && plan.oneRowOnly() != null) {
      throw SqlState.REFUSED.error(
          "This MERGE can have only one source row, since "
              + plan.oneRowOnly()
              + ". Use an upsert, or separate statements.");
    }
    List<Action> actions = new ArrayList<>();
    for (Argument.Fetched[] row : source) {
      actions.addAll(decide(Arrays.copyOf(row, plan.width())));
    }
    long count = 0;
    for (Action action : actions) {
      statements.setFurther(action.source, action.key);
      long rows = action.sql.isEmpty() ? 0 : statements.update(action.sql);
      if (rows > 1 && action.key.length > 0) {
        throw RowByRowExecutor.sharedKey();
      }
      count += rows;
    }
    return count;
  }

  private List<Action> decide(Argument.Fetched[] source) throws SQLException {
    Argument.Fetched[] none = {};
    statements.setFurther(source);
    List<Argument.Fetched[]> matches = statements.rows(plan.matches());
    if (matches.isEmpty()) {
      int clause =
          plan.insertChoice() == null ? 0 : number(statements.rows(plan.insertChoice()).get(0)[0]);
      return List.of(new Action(statement(plan.inserts(), clause), source, none));
    }

    List<Action> actions = new ArrayList<>();
    for (Argument.Fetched[] match : matches) {
      String sql = statement(plan.changes(), number(match[plan.keyWidth()]));
      Argument.Fetched[] key = Arrays.copyOf(match, plan.keyWidth());
      if (key.length > 0 && !sql.isEmpty() && !changed.add(CompoundExecutor.identity(key))) {
        throw SqlState.SEVERAL_ROWS.error("A MERGE cannot change one row for two source rows.");
      }
      if (key.length > 0 || actions.stream().noneMatch(action -> action.sql.equals(sql))) {
        actions.add(new Action(sql, source, key));
      }
    }
    // With no key each statement finds its own rows, so none may come after the UPDATE.
    actions.sort(Comparator.comparing(action -> action.sql.startsWith("UPDATE")));
    return actions;
  }

  private static int number(Argument.Fetched value) {
    return Integer.parseInt(String.valueOf(value.value()));
  }

  private static String statement(List<String> clauses, int position) {
    return position >= 0 && position < clauses.size() ? clauses.get(position) : "";
  }
}
