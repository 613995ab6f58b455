package dev.sherd.internal.write;

import static java.util.stream.Collectors.joining;

import dev.sherd.internal.error.Failure;
import dev.sherd.internal.error.FailureKind;
import dev.sherd.internal.plan.CompoundPlan;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.sql.SqlState;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Runs the CTEs of a WITH that writes. Each one's rows reach the later ones as arrays. */
final class WritingCteExecutor {
  private static final Pattern OWN_WITH = Pattern.compile("(?i)WITH(\\s+RECURSIVE)?\\s");

  private final CompoundExecutor statements;
  private final Map<String, String> definitions = new HashMap<>();

  WritingCteExecutor(CompoundExecutor statements) {
    this.statements = statements;
  }

  /** Runs the CTEs, and returns the text of the main statement. */
  String prepareLast(CompoundPlan.WritingWith plan) throws SQLException {
    List<CompoundPlan.Part> all = plan.parts();
    for (int i = 0; i < all.size() - 1; i++) {
      CompoundPlan.Part part = all.get(i);
      List<CompoundPlan.Part> later = all.subList(i + 1, all.size());
      boolean used = later.stream().anyMatch(each -> each.uses().contains(part.name()));
      try {
        CompoundExecutor.Buffered rows =
            used || part.writes() ? statements.buffer(text(part)) : null;
        if (rows != null && used) {
          definitions.put(part.name(), part.name() + part.columns() + " AS (" + query(rows) + ")");
        }
      } catch (SQLException e) {
        throw Failure.kindOf(e) == FailureKind.FOREIGN_KEY
                && later.stream().anyMatch(CompoundPlan.Part::writes)
            ? SqlState.REFUSED.error(
                "Sherd checks foreign keys after each part of a WITH, and not at its end. Insert parents first, and delete them last. "
                    + e.getMessage(),
                e)
            : e;
      }
    }
    return text(all.get(all.size() - 1));
  }

  private String text(CompoundPlan.Part part) {
    String tables =
        part.uses().stream()
            .filter(definitions::containsKey)
            .map(definitions::get)
            .collect(joining(", "));
    Matcher own = OWN_WITH.matcher(part.sql());
    if (tables.isEmpty()) {
      return part.sql();
    }
    return own.lookingAt()
        ? own.group() + tables + ", " + part.sql().substring(own.end())
        : "WITH " + tables + " " + part.sql();
  }

  private String query(CompoundExecutor.Buffered result) {
    StringJoiner columns = new StringJoiner(", ");
    StringJoiner arrays = new StringJoiner(", ");
    StringJoiner names = new StringJoiner(", ");
    for (int i = 0; i < result.labels().size(); i++) {
      StringJoiner array = new StringJoiner(",", "{", "}");
      for (Argument.Fetched[] row : result.rows()) {
        Object value = row[i].value();
        String text = String.valueOf(value).replace("\\", "\\\\").replace("\"", "\\\"");
        array.add(value == null ? "NULL" : '"' + text + '"');
      }
      String label = statements.syntax().quoteName(result.labels().get(i));
      columns.add("CAST(v" + i + " AS " + result.types().get(i) + ") AS " + label);
      arrays.add(statements.add(new Argument.Fetched(array.toString(), "\"_text\"")));
      names.add("v" + i);
    }
    return "SELECT " + columns + " FROM unnest(" + arrays + ") AS kept (" + names + ")";
  }
}
