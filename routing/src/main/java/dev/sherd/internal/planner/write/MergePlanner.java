package dev.sherd.internal.planner.write;

import dev.sherd.internal.analysis.Namespace;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.plan.CompoundPlan;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.TokenReader;
import dev.sherd.internal.sql.Tokens;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;

/** Reads a MERGE into its clauses. */
public final class MergePlanner {
  private final Tokens tokens;
  private final TokenReader in;
  private final Namespace namespace;

  public MergePlanner(Tokens tokens, Namespace namespace) {
    this.tokens = tokens;
    this.in = new TokenReader(tokens);
    this.namespace = namespace;
  }

  public CompoundPlan.Merge plan() throws SQLException {
    in.expect("MERGE", "INTO");
    int from = in.position();
    Table table = namespace.requireTable(in.qualifiedName());
    upTo(() -> in.sees("USING"));
    String target = tokens.text(in.since(from));
    in.expect("USING");
    from = in.position();
    String sourceName = "";
    while (!in.sees("ON")) {
      if (in.sees("JOIN")) {
        throw refusal("a join as its source");
      }
      sourceName = in.peek().isName() ? tokens.name(in.position()) : sourceName;
      in.skip();
    }
    String source = tokens.text(in.since(from));
    in.next();
    for (int i = in.position(); i < tokens.size(); i++) {
      if (tokens.get(i).word().matches("SELECT|RETURNING")) {
        throw refusal("a subquery after ON, or RETURNING");
      }
    }
    String on = upTo(this::seesClause);
    List<CompoundPlan.When> clauses = new ArrayList<>();
    do {
      clauses.add(clause());
    } while (!in.atEnd());
    if (clauses.stream().filter(clause -> clause.action() == CompoundPlan.Action.UPDATE).count()
        > 1) {
      throw refusal("several UPDATE clauses");
    }
    return new CompoundPlan.Merge(
        table,
        target,
        source,
        sourceName,
        on,
        clauses,
        CollationCheck.mayMatter(tokens, namespace));
  }

  private CompoundPlan.When clause() throws SQLException {
    in.expect("WHEN");
    boolean matched = !in.accept("NOT");
    in.expect("MATCHED");
    String condition =
        in.accept("AND")
            ? upTo(() -> in.sees("THEN") && in.peek(1).word().matches("INSERT|UPDATE|DELETE|DO"))
            : "true";
    in.expect("THEN");
    if (!matched && in.accept("INSERT")) {
      String head = upTo(() -> in.sees("VALUES") || in.sees("DEFAULT"));
      return new CompoundPlan.When(
          false, condition, CompoundPlan.Action.INSERT, head, upTo(this::seesClause));
    }
    if (matched && in.accept("UPDATE", "SET")) {
      return new CompoundPlan.When(
          true, condition, CompoundPlan.Action.UPDATE, "", upTo(this::seesClause));
    }
    if (matched && in.accept("DELETE")) {
      return new CompoundPlan.When(true, condition, CompoundPlan.Action.DELETE, "", "");
    }
    in.expect("DO", "NOTHING");
    return new CompoundPlan.When(matched, condition, CompoundPlan.Action.NOTHING, "", "");
  }

  private boolean seesClause() {
    return in.sees("WHEN", "MATCHED") || in.sees("WHEN", "NOT", "MATCHED");
  }

  private String upTo(BooleanSupplier end) throws SQLException {
    int from = in.position();
    while (!in.atEnd() && !end.getAsBoolean()) {
      in.skip();
    }
    return tokens.text(in.since(from));
  }

  private static SQLException refusal(String what) {
    return SqlState.REFUSED.error(
        "A MERGE with "
            + what
            + " cannot run across shards. Use an upsert, or separate statements.");
  }
}
