package dev.sherd.internal.write;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.analysis.Namespace;
import dev.sherd.internal.plan.CompoundPlan;
import dev.sherd.internal.sql.Edits;
import dev.sherd.internal.sql.Span;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Tokens;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Runs a MERGE of one source row, whose values take the place of its columns. */
final class MergeExecutor {
  private final CompoundExecutor statements;
  private final CompoundPlan.Merge plan;
  private final Namespace namespace;
  private final Map<String, String> markers = new HashMap<>();

  MergeExecutor(CompoundExecutor statements, CompoundPlan.Merge plan, Namespace namespace) {
    this.statements = statements;
    this.plan = plan;
    this.namespace = namespace;
  }

  long run() throws SQLException {
    CompoundExecutor.Buffered source =
        requireNonNull(statements.buffer("SELECT * FROM " + plan.source() + " LIMIT 2"));
    if (source.rows().size() > 1) {
      throw SqlState.REFUSED.error(
          "A MERGE of several source rows cannot run across shards. Use an upsert, or one MERGE for each row.");
    }
    if (source.rows().isEmpty()) {
      return 0;
    }
    for (int i = 0; i < source.labels().size(); i++) {
      markers.put(source.labels().get(i), statements.add(source.rows().get(0)[i]));
    }
    String on = "(" + withSourceValues(plan.on()) + ")";
    return statements.finds(
            "SELECT 1 FROM " + plan.target() + " WHERE " + on + " FOR NO KEY UPDATE")
        ? change(on)
        : insert();
  }

  /** The UPDATE comes last, so that no condition sees what it wrote. */
  private long change(String on) throws SQLException {
    long count = 0;
    String update = null;
    StringBuilder remaining = new StringBuilder(" WHERE " + on);
    for (CompoundPlan.When clause : clauses(true)) {
      String condition = " AND (" + withSourceValues(clause.condition()) + ")";
      if (clause.action() == CompoundPlan.Action.DELETE) {
        count += statements.update("DELETE FROM " + plan.target() + remaining + condition);
      } else if (clause.action() == CompoundPlan.Action.UPDATE) {
        String set = withSourceValues("SET " + clause.values());
        update = "UPDATE " + plan.target() + " " + set + remaining + condition;
      }
      remaining.append(condition).append(" IS NOT TRUE");
    }
    return count + (update == null ? 0 : statements.update(update));
  }

  private long insert() throws SQLException {
    for (CompoundPlan.When clause : clauses(false)) {
      if (clause.condition().equals("true")
          || statements.finds("SELECT 1 WHERE " + withSourceValues(clause.condition()))) {
        String into = "INSERT INTO " + plan.table().name().quoted(namespace.syntax());
        return clause.action() == CompoundPlan.Action.NOTHING
            ? 0
            : statements.update(
                into + " " + clause.head() + " " + withSourceValues(clause.values()));
      }
    }
    return 0;
  }

  private List<CompoundPlan.When> clauses(boolean matched) {
    return plan.clauses().stream().filter(clause -> clause.matched() == matched).toList();
  }

  /** Puts markers for the source's columns. A bare name is ambiguous, and so refused. */
  private String withSourceValues(String text) throws SQLException {
    Tokens tokens = namespace.lex(text);
    Edits edits = new Edits(tokens);
    int depth = 0;
    for (int i = 0; i < tokens.size(); i++) {
      depth += tokens.get(i).is("(") ? 1 : tokens.get(i).is(")") ? -1 : 0;
      if (!tokens.get(i).isName()
          || tokens.get(i - 1).word().matches("AS|::|\\.")
          || tokens.get(i + 1).is("(")) {
        continue;
      }
      boolean qualifies = tokens.get(i + 1).is(".");
      boolean ofSource = tokens.name(i).equals(plan.sourceName());
      String marker = ofSource && qualifies ? markers.get(tokens.name(i + 2)) : null;
      boolean assigned =
          depth == 0 && tokens.get(i - 1).word().matches("SET|,") && tokens.get(i + 1).is("=");
      if (marker != null) {
        edits.replace(new Span(i, i + 3), tokens.get(i + 3).is("[") ? "(" + marker + ")" : marker);
      } else if (!assigned && (ofSource || (!qualifies && markers.containsKey(tokens.name(i))))) {
        throw SqlState.REFUSED.error(
            "Sherd cannot tell what "
                + tokens.name(i)
                + " means in this MERGE. Name each column of the source as "
                + plan.sourceName()
                + ".column.");
      }
    }
    return edits.render();
  }
}
