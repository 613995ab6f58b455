package dev.sherd.internal.plan;

import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.plan.text.Template;
import java.util.List;

/**
 * One scratch table of a gather.
 *
 * @param label what it holds, for messages
 * @param columns their names, and for a backend with dynamic types their types and collations
 * @param empty a query with the same columns and no cost, from which a server takes the types
 * @param indexes columns that the finishing query looks rows up by
 * @param reductions ways to fetch fewer rows, once an earlier input is known to be small
 * @param firstRowOnly whether one row is as good as all
 * @param dropsRepeats whether it has one column, of which each value is needed only once
 * @param hashed whether the finishing query needs neither an index nor statistics of it
 */
public record GatherInput(
    String label,
    List<Column> columns,
    ReadPlan plan,
    Template empty,
    List<String> indexes,
    List<Reduction> reductions,
    boolean firstRowOnly,
    boolean dropsRepeats,
    boolean hashed) {

  /**
   * Fetches only the rows that match some columns of earlier inputs.
   *
   * @param argument where the plan expects the first column's values. The others' follow
   * @param probes whether it takes the values as a query, and a shard returns each at most once
   */
  public record Reduction(
      List<InputColumn> by, int argument, boolean probes, Deferred<ReadPlan> plan) {}

  /** A column of an input, counted from 1. */
  public record InputColumn(int input, int column) {}
}
