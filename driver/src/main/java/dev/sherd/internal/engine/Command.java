package dev.sherd.internal.engine;

import dev.sherd.internal.admin.AdminStatements;
import dev.sherd.internal.ddl.Ddl;
import dev.sherd.internal.job.check.CheckTableStatement;
import dev.sherd.internal.session.SessionCommandParser;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.sql.Shape;
import dev.sherd.internal.sql.Span;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Tokens;
import dev.sherd.internal.syntax.Parser;
import java.sql.SQLException;
import java.util.List;
import java.util.Locale;

/** One statement, sorted by its first words. Immutable. */
sealed interface Command {
  /** A query or a write, or anything unknown, which goes to shard 0. */
  record Run(Shape shape) implements Command {}

  /**
   * An EXPLAIN.
   *
   * @param prefix ROUTE, DISTRIBUTED, or the words of the backend's own
   */
  record Explain(String prefix, Shape shape) implements Command {}

  /** DDL, or a statement about the connection or the whole database. */
  record Other(Tokens tokens) implements Command {}

  static Command of(Tokens tokens, boolean prepared) throws SQLException {
    if (Ddl.handles(tokens)
        || AdminStatements.handles(tokens)
        || CheckTableStatement.handles(tokens)
        || SessionCommandParser.handles(tokens)) {
      for (int i = 0; i < tokens.size(); i++) {
        Shape.checked(tokens, i);
      }
      return new Other(tokens);
    }
    int start = tokens.get(0).is("EXPLAIN") ? explained(tokens) : 0;
    Tokens statement = start == 0 ? tokens : tokens.slice(new Span(start, tokens.size()));
    Shape shape = prepared ? Shape.ofPrepared(statement) : Shape.ofPlain(statement);
    return start == 0
        ? new Run(shape)
        : new Explain(tokens.text(new Span(1, start)).toUpperCase(Locale.ROOT), shape);
  }

  /** Where the explained statement starts; 0 if there is none, as in MySQL's EXPLAIN of a table. */
  private static int explained(Tokens tokens) throws SQLException {
    boolean ours = tokens.get(1).is("ROUTE") || tokens.get(1).is("DISTRIBUTED");
    for (int i = ours ? 2 : 1; i < tokens.size(); i++) {
      if (Parser.handles(tokens.slice(Span.at(i))) && (ours || !tokens.get(i).is("("))) {
        return i;
      }
      if (ours) {
        break;
      }
    }
    if (ours) {
      throw SqlState.REFUSED.error(
          "EXPLAIN "
              + tokens.get(1).word()
              + " takes a query, an INSERT, an UPDATE or a DELETE. DDL goes to every shard.");
    }
    return 0;
  }

  default String text() {
    if (this instanceof Explain explain) {
      return "EXPLAIN " + explain.prefix + " " + explain.shape.text();
    }
    return this instanceof Run run ? run.shape.text() : ((Other) this).tokens.text();
  }

  default int argumentCount() {
    return this instanceof Run run
        ? run.shape.argumentCount()
        : this instanceof Explain explain ? explain.shape.argumentCount() : 0;
  }

  default List<Argument> literals() {
    return this instanceof Run run
        ? run.shape.literals()
        : this instanceof Explain explain ? explain.shape.literals() : List.of();
  }
}
