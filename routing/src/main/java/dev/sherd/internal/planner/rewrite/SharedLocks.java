package dev.sherd.internal.planner.rewrite;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.plan.text.ShardSql;
import dev.sherd.internal.sql.Edits;
import dev.sherd.internal.sql.Span;
import dev.sherd.internal.sql.TokenReader;
import dev.sherd.internal.sql.Tokens;
import dev.sherd.internal.sql.Words;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Makes each SELECT of a shard's query lock its rows, since a locking clause covers only its own.
 */
public final class SharedLocks {
  private static final Set<String> SET_OPERATORS = Words.of("UNION EXCEPT INTERSECT");

  private SharedLocks() {}

  public static List<ShardSql> addTo(List<ShardSql> queries, String clause, Dialect dialect)
      throws SQLException {
    Map<String, String> texts = new HashMap<>();
    List<ShardSql> locking = new ArrayList<>();
    for (ShardSql query : queries) {
      if (!texts.containsKey(query.sql())) {
        texts.put(query.sql(), addTo(Tokens.of(query.sql(), dialect.syntax()), clause));
      }
      locking.add(
          new ShardSql(
              query.shard(),
              requireNonNull(texts.get(query.sql())),
              query.arguments(),
              query.tables(),
              query.reusable()));
    }
    return locking;
  }

  private static String addTo(Tokens tokens, String clause) throws SQLException {
    Edits edits = new Edits(tokens);
    for (int start = 0; start < tokens.size(); start++) {
      if (tokens.get(start).is("SELECT")) {
        lock(tokens, start, clause, edits);
      }
    }
    return edits.render();
  }

  private static void lock(Tokens tokens, int start, String clause, Edits edits)
      throws SQLException {
    TokenReader in = new TokenReader(tokens);
    in.moveTo(start);
    boolean laterArm =
        SET_OPERATORS.contains(in.peek(-1).word())
            || (SET_OPERATORS.contains(in.peek(-2).word()) && !in.peek(-1).is("("));
    boolean readsTables = false;
    // The last arm's ORDER BY and LIMIT are those of all the arms.
    while (!in.atEnd()
        && !in.sees(")")
        && !in.seesAny(SET_OPERATORS)
        && !(laterArm
            && (in.sees("ORDER", "BY")
                || in.sees("LIMIT")
                || in.sees("OFFSET")
                || in.sees("FETCH")))) {
      if (in.sees("FOR", "UPDATE") || in.sees("FOR", "SHARE") || in.sees("LOCK", "IN")) {
        return;
      }
      readsTables |= in.sees("FROM");
      in.skip();
    }
    boolean arm = laterArm || in.seesAny(SET_OPERATORS);
    if (readsTables) {
      edits.replace(Span.at(start), arm ? "(SELECT" : "SELECT");
      edits.append(in.since(start), arm ? clause + ")" : clause);
    }
  }
}
