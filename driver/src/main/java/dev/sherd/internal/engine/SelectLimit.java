package dev.sherd.internal.engine;

import dev.sherd.internal.session.Session;
import dev.sherd.internal.sql.Edits;
import dev.sherd.internal.sql.Shape;
import dev.sherd.internal.sql.Span;
import dev.sherd.internal.sql.TokenReader;
import dev.sherd.internal.sql.Tokens;
import java.sql.SQLException;

/**
 * MariaDB's and MySQL's {@code sql_select_limit}, which Sherd writes into the application's
 * queries.
 */
final class SelectLimit {
  private SelectLimit() {}

  static Prepared apply(Prepared statement, Session session) throws SQLException {
    Long limit = session.settings().selectLimit();
    if (limit == null || !(statement.command instanceof Command.Run run)) {
      return statement;
    }
    Tokens tokens = Tokens.of(run.shape().text(), session.cluster().dialect().syntax());
    Edits edits = new Edits(tokens);
    for (int i = 0; i < tokens.size(); i++) {
      if (tokens.get(i).text().matches("(?i)@@(session\\.|local\\.)?sql_select_limit")) {
        edits.replace(Span.at(i), "CAST(" + limit + " AS UNSIGNED)");
      }
    }
    TokenReader in = new TokenReader(tokens);
    boolean query = tokens.get(0).word().matches("SELECT|WITH|\\(");
    while (!in.atEnd() && !in.sees("FOR") && !in.sees("LOCK", "IN")) {
      query &=
          !in.peek().word().matches("LIMIT|FETCH|OFFSET|INTO|UPDATE|DELETE")
              && !(in.position() == 0
                  && in.sees("(")
                  && tokens.get(tokens.size() - 1).is(")")
                  && tokens.get(tokens.size() - 3).is("LIMIT"));
      in.skip();
    }
    String text =
        edits.render(in.since(0))
            + (query ? " LIMIT " + limit + " " : " ")
            + edits.render(new Span(in.position(), tokens.size()));
    return new Prepared(
        new Command.Run(new Shape(text, run.shape().argumentCount(), run.shape().literals())),
        statement.keys);
  }
}
