package dev.sherd.internal.exec;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.analysis.Namespace;
import dev.sherd.internal.plan.Compound;
import dev.sherd.internal.sql.Edits;
import dev.sherd.internal.sql.Span;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Token;
import dev.sherd.internal.sql.Tokens;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Runs a MERGE of one source row, whose values take the place of its columns. */
final class Merger {
  private final Parts parts;
  private final Compound.Merge plan;
  private final Namespace namespace;
  private final Map<String, String> markers = new HashMap<>();

  Merger(Parts parts, Compound.Merge plan, Namespace namespace) {
    this.parts = parts;
    this.plan = plan;
    this.namespace = namespace;
  }

  long run() throws SQLException {
    Parts.Kept source = requireNonNull(parts.keep("SELECT * FROM " + plan.source() + " LIMIT 2"));
    if (source.rows().size() > 1) {
      throw SqlState.REFUSED.error(
          "A MERGE of several source rows cannot run across shards. Use an upsert, or one MERGE for each row.");
    }
    if (source.rows().isEmpty()) {
      return 0;
    }
    for (int i = 0; i < source.labels().size(); i++) {
      markers.put(source.labels().get(i), parts.add(source.rows().get(0)[i]));
    }
    String on = "(" + filled(plan.on(), true) + ")";
    return parts.finds("SELECT 1 FROM " + plan.target() + " WHERE " + on + " FOR NO KEY UPDATE")
        ? change(on)
        : insert();
  }

  /** The UPDATE comes last, so that no condition sees what it wrote. */
  private long change(String on) throws SQLException {
    long count = 0;
    String update = null;
    StringBuilder untaken = new StringBuilder(" WHERE " + on);
    for (Compound.When clause : clauses(true)) {
      String condition = " AND (" + filled(clause.condition(), true) + ")";
      if (clause.action() == Compound.Action.DELETE) {
        count += parts.update("DELETE FROM " + plan.target() + untaken + condition);
      } else if (clause.action() == Compound.Action.UPDATE) {
        update =
            "UPDATE "
                + plan.target()
                + " SET "
                + filled(clause.values(), true)
                + untaken
                + condition;
      }
      untaken.append(condition).append(" IS NOT TRUE");
    }
    return count + (update == null ? 0 : parts.update(update));
  }

  private long insert() throws SQLException {
    for (Compound.When clause : clauses(false)) {
      if (clause.condition().equals("true")
          || parts.finds("SELECT 1 WHERE " + filled(clause.condition(), false))) {
        return clause.action() == Compound.Action.NOTHING
            ? 0
            : parts.update(
                "INSERT INTO "
                    + plan.table().name().quoted(namespace.syntax())
                    + " "
                    + clause.head()
                    + " "
                    + filled(clause.values(), false));
      }
    }
    return 0;
  }

  private List<Compound.When> clauses(boolean matched) {
    return plan.clauses().stream().filter(clause -> clause.matched() == matched).toList();
  }

  private String filled(String text, boolean seesTarget) throws SQLException {
    Tokens tokens = namespace.lex(text);
    Edits edits = new Edits(tokens);
    for (int i = 0; i < tokens.size(); i++) {
      String marker = tokens.get(i).isName() ? markers.get(tokens.name(i)) : null;
      if (marker == null) {
        continue;
      }
      if (tokens.get(i - 1).is(".")) {
        if (tokens.name(i - 2).equals(plan.sourceName())) {
          edits.replace(new Span(i - 2, i + 1), marker);
        }
      } else if (!tokens.get(i - 1).word().matches("AS|::")
          && !tokens.get(i + 1).word().matches("[.(]")
          && tokens.get(i + 1).kind() != Token.Kind.STRING
          && !(seesTarget && plan.table().find(tokens.name(i), tokens.syntax()) != null)) {
        edits.replace(Span.at(i), marker);
      }
    }
    return edits.render();
  }
}
