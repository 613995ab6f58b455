package dev.sherd.internal.plan;

import dev.sherd.internal.catalog.Table;
import java.util.List;

/**
 * A PostgreSQL statement that runs as several simpler ones. Their texts keep its numbered markers.
 */
public sealed interface CompoundPlan extends Plan.Step {
  /** Whether a value that passes between its parts could have a collation, which it would lose. */
  boolean collates();

  /**
   * A WITH that writes.
   *
   * @param parts in the order in which they run; the last is the statement itself
   */
  record WritingWith(List<Part> parts, boolean collates) implements CompoundPlan {}

  /**
   * One of the statements into which it is split.
   *
   * @param name quoted; empty for the last
   * @param columns its list of column names, or nothing
   * @param uses the names of the parts whose rows it reads
   */
  record Part(String name, String columns, String sql, List<String> uses, boolean writes) {}

  /**
   * A MERGE.
   *
   * @param target with its alias
   * @param source with its alias
   * @param sourceName that alias, or else the table's name
   */
  record Merge(
      Table table,
      String target,
      String source,
      String sourceName,
      String on,
      List<When> clauses,
      boolean collates)
      implements CompoundPlan {}

  /**
   * One clause of a MERGE.
   *
   * @param head an INSERT's column list and OVERRIDING clause
   * @param values an INSERT's VALUES, or an UPDATE's assignments
   */
  record When(boolean matched, String condition, Action action, String head, String values) {}

  /** What follows THEN. */
  enum Action {
    INSERT,
    UPDATE,
    DELETE,
    NOTHING
  }
}
