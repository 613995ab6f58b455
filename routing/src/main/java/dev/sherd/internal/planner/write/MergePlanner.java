package dev.sherd.internal.planner.write;

import dev.sherd.internal.analysis.Binding;
import dev.sherd.internal.analysis.ColumnRef;
import dev.sherd.internal.analysis.Namespace;
import dev.sherd.internal.analysis.Reference;
import dev.sherd.internal.catalog.Entry;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.catalog.Trigger;
import dev.sherd.internal.plan.CompoundPlan;
import dev.sherd.internal.sql.Edits;
import dev.sherd.internal.sql.Span;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.sql.TokenReader;
import dev.sherd.internal.sql.Tokens;
import dev.sherd.internal.syntax.Change;
import dev.sherd.internal.syntax.Dml;
import dev.sherd.internal.syntax.Expr;
import dev.sherd.internal.syntax.Query;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Turns a MERGE into statements for one source row, whose values take the place of its columns. */
public final class MergePlanner {
  private final Tokens tokens;
  private final TokenReader in;
  private final Namespace namespace;
  private final int arguments;
  private final Table table;
  private final String target;
  private final String source;

  /** The source's columns that the statement uses, in the order of their markers. */
  private final List<String> used = new ArrayList<>();

  private boolean actionReadsTarget;

  /** One WHEN clause. Its statement lacks a WHERE, and is empty for DO NOTHING. */
  private record Clause(boolean matched, String condition, String statement) {}

  public MergePlanner(Tokens tokens, int arguments, Namespace namespace) throws SQLException {
    this.tokens = tokens;
    this.in = new TokenReader(tokens);
    this.namespace = namespace;
    this.arguments = arguments;
    in.expect("MERGE", "INTO");
    int from = in.position();
    in.accept("ONLY");
    this.table = namespace.requireTable(in.qualifiedName());
    upTo(() -> in.sees("USING"));
    this.target = tokens.text(in.since(from));
    in.expect("USING");
    from = in.position();
    int lastOn = from;
    for (; !in.atEnd() && !seesClause(); in.skip()) {
      lastOn = in.sees("ON") ? in.position() : lastOn;
    }
    this.source = tokens.text(new Span(from, lastOn));
    in.moveTo(lastOn);
    in.expect("ON");
  }

  public CompoundPlan.Merge plan() throws SQLException {
    if (table.triggers().stream()
        .anyMatch(
            each -> !each.eachRow() && !each.events().equals(List.of(Trigger.Event.TRUNCATE)))) {
      throw SqlState.REFUSED.error(
          "A MERGE runs as a statement for each row, so it would fire the statement triggers of "
              + table.name()
              + " many times. Use an upsert.");
    }
    String on = "(" + expression(upTo(this::seesClause), true) + ")";
    List<Clause> matched = new ArrayList<>();
    List<Clause> unmatched = new ArrayList<>();
    do {
      Clause clause = clause();
      (clause.matched ? matched : unmatched).add(clause);
    } while (!in.atEnd());

    Syntax syntax = namespace.syntax();
    // A deferrable key serves too, for as long as each statement finds just one row by it.
    List<String> key =
        (table.rowKey().isEmpty() ? table.primaryKey() : table.rowKey())
            .stream().map(syntax::quoteName).toList();
    String byKey =
        IntStream.range(0, key.size())
            .mapToObj(i -> key.get(i) + " = " + Tokens.marker(arguments + used.size() + i))
            .collect(Collectors.joining(" AND "));
    List<String> changes = new ArrayList<>();
    for (Clause clause : matched) {
      String row = key.isEmpty() ? on + " AND " + choice(matched) + " = " + changes.size() : byKey;
      changes.add(clause.statement.isEmpty() ? "" : clause.statement + " WHERE " + row);
    }
    if (key.isEmpty()
        && matched.stream().filter(clause -> clause.statement.startsWith("UPDATE")).count() > 1) {
      throw SqlState.REFUSED.error(
          "A MERGE with several UPDATE clauses needs a primary key in " + table.name() + ".");
    }
    return new CompoundPlan.Merge(
        "SELECT " + (used.isEmpty() ? "1" : String.join(", ", used)) + " FROM " + source,
        used.size(),
        Stream.concat(key.stream(), Stream.of(choice(matched)))
                .collect(Collectors.joining(", ", "SELECT ", " FROM "))
            + (target + " WHERE " + on + " FOR NO KEY UPDATE"),
        key.size(),
        unmatched.isEmpty() || unmatched.get(0).condition.equals("true")
            ? null
            : "SELECT " + choice(unmatched),
        changes,
        unmatched.stream().map(Clause::statement).toList(),
        actionReadsTarget
            ? "one of its actions reads "
                + table.name()
                + ", and would see the earlier rows' changes"
            : key.isEmpty() && !changes.stream().allMatch(String::isEmpty)
                ? table.name() + " has no primary key"
                : null,
        CollationCheck.mayMatter(tokens, namespace));
  }

  /** The position of the first clause whose condition holds, or -1. */
  private static String choice(List<Clause> clauses) {
    return clauses.isEmpty()
        ? "-1"
        : IntStream.range(0, clauses.size())
            .mapToObj(i -> " WHEN " + clauses.get(i).condition + " THEN " + i)
            .collect(Collectors.joining("", "CASE", " ELSE -1 END"));
  }

  private Clause clause() throws SQLException {
    in.expect("WHEN");
    boolean matched = !in.accept("NOT");
    in.expect("MATCHED");
    in.accept("BY", "TARGET");
    String condition =
        in.accept("AND")
            ? expression(
                upTo(() -> in.sees("THEN") && in.peek(1).word().matches("INSERT|UPDATE|DELETE|DO")),
                matched)
            : "true";
    in.expect("THEN");
    if (!matched && in.accept("INSERT")) {
      String into = "INSERT INTO " + table.name().quoted(namespace.syntax()) + " ";
      String head = upTo(() -> in.sees("VALUES") || in.sees("DEFAULT"));
      if (in.accept("DEFAULT", "VALUES")) {
        return new Clause(false, condition, into + head + " DEFAULT VALUES");
      }
      in.expect("VALUES");
      int row = in.position();
      in.skip();
      noteReads(in.since(row));
      return new Clause(
          false,
          condition,
          into + head + " VALUES " + expression(tokens.text(in.since(row)), false));
    }
    if (matched && in.accept("UPDATE", "SET")) {
      int start = in.position();
      String update = "UPDATE " + target + " SET " + upTo(this::seesClause);
      noteReads(in.since(start));
      return new Clause(true, condition, withSourceValues(update, "", true));
    }
    if (matched && in.accept("DELETE")) {
      return new Clause(true, condition, "DELETE FROM " + target);
    }
    in.expect("DO", "NOTHING");
    return new Clause(matched, condition, "");
  }

  private void noteReads(Span action) {
    for (int i = action.from(); i < action.to(); i++) {
      actionReadsTarget |=
          tokens.get(i).isName()
              && tokens.get(i - 1).word().matches("FROM|JOIN|TABLE|[,.]")
              && !tokens.get(i + 1).is(".")
              && (tokens.name(i).equals(table.name().name())
                  || namespace.catalog().entries().stream()
                      .filter(Entry.View.class::isInstance)
                      .map(view -> view.name().name())
                      .anyMatch(tokens.name(i)::equals));
    }
  }

  private String expression(String text, boolean seesTarget) throws SQLException {
    return withSourceValues("SELECT " + text, seesTarget ? target + ", " : "", false);
  }

  /**
   * Resolves the names in a statement as if the source stood in its FROM, and puts markers for the
   * source's columns.
   */
  private String withSourceValues(String statement, String otherTables, boolean keepsVerb)
      throws SQLException {
    Binding binding = Binding.of(statement + " FROM " + otherTables + source, namespace);
    Dml whole = binding.statement();
    int end =
        whole instanceof Change change
            ? change.sources().get(1).span().from() - 1
            : ((Query.Select) ((Query) whole).body()).source().from();
    int firstOfSource = end + 1 + namespace.lex(otherTables).size();
    Edits edits = new Edits(binding.tokens());
    for (Map.Entry<Expr, Reference> use : binding.referencesIn(new Span(0, end))) {
      List<ColumnRef> columns = use.getValue().columns();
      if (columns.stream().anyMatch(each -> each.source().node().span().from() >= firstOfSource)) {
        if (columns.size() > 1
            || !(use.getKey() instanceof Expr.Name name
                && name.last().equals(columns.get(0).name()))) {
          throw SqlState.SYNTAX.error("Name each column of the source with its alias.");
        }
        String column = columns.get(0).quoted(namespace.syntax());
        if (!used.contains(column)) {
          used.add(column);
        }
        edits.replace(
            use.getKey().span(), "(" + Tokens.marker(arguments + used.indexOf(column)) + ")");
      }
    }
    return edits.render(new Span(keepsVerb ? 0 : 1, end));
  }

  private boolean seesClause() {
    return in.sees("WHEN", "MATCHED") || in.sees("WHEN", "NOT", "MATCHED") || in.sees("RETURNING");
  }

  private String upTo(BooleanSupplier end) throws SQLException {
    int from = in.position();
    while (!in.atEnd() && !end.getAsBoolean()) {
      in.skip();
    }
    return tokens.text(in.since(from));
  }
}
