package dev.sherd.internal.planner;

import dev.sherd.internal.analysis.Binding;
import dev.sherd.internal.analysis.Namespace;
import dev.sherd.internal.plan.CompoundPlan;
import dev.sherd.internal.plan.Plan;
import dev.sherd.internal.plan.Value;
import dev.sherd.internal.planner.read.ReadPlanner;
import dev.sherd.internal.planner.rewrite.SherdCalls;
import dev.sherd.internal.planner.rewrite.ViewInliner;
import dev.sherd.internal.sql.Edits;
import dev.sherd.internal.sql.TokenReader;
import dev.sherd.internal.sql.Tokens;
import dev.sherd.internal.syntax.Parser;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Statements that give a user variable of MariaDB or MySQL a value from distributed tables. */
final class UserVariables {
  private UserVariables() {}

  /** A SET, whose subqueries Sherd evaluates first. */
  static Plan planSet(Tokens tokens, int arguments, Namespace namespace) throws SQLException {
    Edits edits = new Edits(tokens);
    List<Value> values = new ArrayList<>();
    TokenReader in = new TokenReader(tokens);
    while (!in.atEnd()) {
      int start = in.position();
      if (in.sees("(", "SELECT") || in.sees("(", "WITH")) {
        in.skip();
        if (Planner.listedName(tokens.slice(in.since(start)), namespace) == null) {
          continue;
        }
      } else if (in.peek(1).is("(") && SherdCalls.isOwnFunction(in.peek())) {
        in.next();
        in.skip();
      } else if (in.accept("NEXT", "VALUE", "FOR")) {
        in.qualifiedName();
      } else {
        in.next();
        continue;
      }
      String query =
          ViewInliner.inline(Binding.of("SELECT " + tokens.text(in.since(start)), namespace))
              .tokens()
              .text();
      edits.replace(in.since(start), Tokens.marker(arguments + values.size()));
      values.add(new Value.Evaluated(ReadPlanner.plan(query, arguments, namespace)));
    }
    Tokens rest = namespace.lex(edits.render());

    return Planner.passThroughPlan(rest, arguments, values, namespace);
  }

  /** Null for any statement but {@code SELECT ... INTO @a}. */
  static CompoundPlan.@Nullable IntoVariables selectInto(Tokens tokens) throws SQLException {
    TokenReader in = new TokenReader(tokens);
    while (!in.atEnd() && !(in.sees("INTO") && in.peek(1).isUserVariable())) {
      in.next();
    }
    if (in.atEnd() || !Parser.handles(tokens)) {
      return null;
    }
    int start = in.position();
    do {
      in.next();
      in.next();
    } while (in.sees(","));
    return new CompoundPlan.IntoVariables(
        new Edits(tokens).replace(in.since(start), "").render(), tokens.text(in.since(start + 1)));
  }
}
