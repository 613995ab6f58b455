package dev.sherd.internal.engine;

import dev.sherd.internal.admin.AdminStatements;
import dev.sherd.internal.ddl.Ddl;
import dev.sherd.internal.job.check.CheckTableStatement;
import dev.sherd.internal.session.SessionCommandParser;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.sql.Edits;
import dev.sherd.internal.sql.Shape;
import dev.sherd.internal.sql.Span;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.sql.TokenReader;
import dev.sherd.internal.sql.Tokens;
import dev.sherd.internal.syntax.Parser;
import java.sql.SQLException;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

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

  /**
   * MariaDB's EXECUTE IMMEDIATE.
   *
   * @param shape a query for its text and then its values
   */
  record Immediate(Shape shape) implements Command {}

  /** MariaDB's and MySQL's LOCK TABLES or UNLOCK TABLES. */
  record TableLock(Shape shape) implements Command {}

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
    if (tokens.get(0).is("EXECUTE")
        && tokens.get(1).is("IMMEDIATE")
        && tokens.syntax().has(Syntax.Feature.MARIADB_COMMENTS)) {
      Tokens query = Tokens.of(immediateQuery(tokens), tokens.syntax());
      return new Immediate(prepared ? Shape.ofPrepared(query) : Shape.ofPlain(query));
    }
    if ((tokens.get(0).is("LOCK") || tokens.get(0).is("UNLOCK"))
        && (tokens.get(1).is("TABLE") || tokens.get(1).is("TABLES"))
        && tokens.syntax().has(Syntax.Feature.VARIABLES)) {
      return new TableLock(Shape.ofPrepared(tokens));
    }
    int start = tokens.get(0).is("EXPLAIN") ? explained(tokens) : 0;
    Tokens statement = start == 0 ? tokens : tokens.slice(new Span(start, tokens.size()));
    Shape shape = prepared ? Shape.ofPrepared(statement) : Shape.ofPlain(statement);
    return start == 0
        ? new Run(shape)
        : new Explain(tokens.text(new Span(1, start)).toUpperCase(Locale.ROOT), shape);
  }

  private static String immediateQuery(Tokens tokens) throws SQLException {
    TokenReader in = new TokenReader(tokens);
    while (!in.atEnd() && !in.sees("USING")) {
      in.skip();
    }
    return new Edits(tokens)
        .replace(new Span(0, 2), "SELECT")
        .replace(new Span(in.position(), Math.min(tokens.size(), in.position() + 1)), ",")
        .render();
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
      if (tokens.get(i).is("CREATE") || tokens.get(i).is("DECLARE")) {
        throw SqlState.REFUSED.error(
            "EXPLAIN takes the query alone, without " + tokens.get(i).word() + ".");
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

  /** Null for a statement that is not planned. */
  default @Nullable Shape shape() {
    return null;
  }

  default String text() {
    Shape shape = shape();
    if (shape == null) {
      return ((Other) this).tokens.text();
    }
    return this instanceof Explain explain
        ? "EXPLAIN " + explain.prefix + " " + shape.text()
        : shape.text();
  }

  default int argumentCount() {
    Shape shape = shape();
    return shape == null ? 0 : shape.argumentCount();
  }

  default List<Argument> literals() {
    Shape shape = shape();
    return shape == null ? List.of() : shape.literals();
  }
}
