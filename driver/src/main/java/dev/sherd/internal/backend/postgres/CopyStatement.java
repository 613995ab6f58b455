package dev.sherd.internal.backend.postgres;

import static dev.sherd.internal.dialect.postgres.PostgresDialect.SYNTAX;

import dev.sherd.internal.backend.ApiHost;
import dev.sherd.internal.sql.Span;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.TokenReader;
import dev.sherd.internal.sql.Tokens;
import java.sql.SQLException;
import java.util.List;

/**
 * A COPY from or to the client.
 *
 * @param table empty if it copies a query
 * @param columns empty likewise
 * @param query gives the rows that it copies out; empty if it loads rows
 */
record CopyStatement(List<String> table, List<String> columns, String query, CopyFormat format) {
  static CopyStatement read(String sql, ApiHost host) throws SQLException {
    List<Tokens> statements = Tokens.of(sql, SYNTAX).statements();
    if (statements.size() != 1) {
      throw SqlState.SYNTAX.error("The text must be one COPY statement.");
    }
    TokenReader in = new TokenReader(statements.get(0));
    in.expect("COPY");
    if (in.sees("(")) {
      in.skip();
      String query = in.tokens().text(new Span(2, in.position() - 1));
      in.expect("TO", "STDOUT");
      return new CopyStatement(List.of(), List.of(), query, new CopyFormat(in));
    }
    List<String> table = in.qualifiedName();
    String name = in.tokens().text(in.since(1));
    List<String> columns = in.sees("(") ? in.nameList() : host.storedColumns(table);
    boolean loads = in.accept("FROM", "STDIN");
    if (!loads && !in.accept("TO", "STDOUT")) {
      throw SqlState.REFUSED.error("This COPY must be FROM STDIN or TO STDOUT.");
    }
    String query = loads ? "" : "SELECT " + SYNTAX.quoteNames(columns) + " FROM ONLY " + name;
    return new CopyStatement(table, columns, query, new CopyFormat(in));
  }

  boolean loads() {
    return query.isEmpty();
  }
}
