package dev.sherd.internal.exec;

import dev.sherd.internal.analysis.Namespace;
import dev.sherd.internal.backend.Backend;
import dev.sherd.internal.ddl.Ddl;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.session.Session;
import dev.sherd.internal.sql.Span;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.TokenReader;
import dev.sherd.internal.sql.Tokens;
import java.sql.SQLException;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Statements about the connection, sent as text. They apply to every shard. */
final class ConnectionCommands {
  private static final Set<String> STARTS =
      Set.of(
          "BEGIN",
          "START",
          "COMMIT",
          "END",
          "ROLLBACK",
          "ABORT",
          "SAVEPOINT",
          "RELEASE",
          "SET",
          "RESET",
          "USE",
          "DISCARD",
          "XA",
          "PREPARE");
  private final Session session;
  private final Dialect dialect;

  /** Whether SAVEPOINT began the transaction, as it can in SQLite, so that RELEASE ends it. */
  private boolean openedBySavepoint;

  /** MySQL's SET TRANSACTION, which waits for the next one. */
  private @Nullable String nextTransaction;

  ConnectionCommands(Session session) {
    this.session = session;
    this.dialect = session.cluster().dialect();
  }

  static boolean handles(Tokens tokens) {
    // A user variable lives on shard 0, from where a statement that reads it gets its value.
    boolean variable =
        tokens.get(0).is("SET")
            && tokens.get(1).isUserVariable()
            && IntStream.range(0, tokens.size())
                .noneMatch(
                    i ->
                        tokens.get(i).is(",")
                            && tokens.get(i + 2).is("=")
                            && !tokens.get(i + 1).isUserVariable());
    return STARTS.contains(tokens.get(0).word()) && !variable;
  }

  void run(Tokens tokens, Namespace namespace) throws SQLException {
    TokenReader in = new TokenReader(tokens);
    switch (in.next().word()) {
      case "BEGIN", "START" -> begin(in);
      case "COMMIT", "END" -> end(in, true);
      case "ROLLBACK", "ABORT" -> end(in, false);
      case "SAVEPOINT" -> savepoint(name(in));
      case "RELEASE" -> release(in);
      case "SET", "RESET" -> set(in, namespace);
      case "USE" -> session.settings().useDatabase(in.name());
      default ->
          throw SqlState.REFUSED.error(
              tokens.get(0).word()
                  + " would act on one shard only. Use JDBC's own transactions and prepared"
                  + " statements.");
    }
  }

  private void begin(TokenReader in) throws SQLException {
    boolean locks = in.acceptAny("IMMEDIATE", "EXCLUSIVE");
    in.accept("DEFERRED");
    in.acceptAny("TRANSACTION", "WORK");
    Backend backend = session.cluster().backend();
    if (in.sees("NOT", "ATOMIC")
        || (in.tokens().get(0).is("START") && !in.tokens().get(1).is("TRANSACTION"))) {
      throw SqlState.REFUSED.error("This statement would act on one shard only.");
    }
    if (!backend.has(Backend.Trait.TRANSACTIONAL_DDL)) {
      session.end(true);
    } else if (!backend.has(Backend.Trait.SERVER) && session.inTransaction()) {
      throw SqlState.BAD_TRANSACTION_STATE.error(
          "Cannot start a transaction within a transaction.");
    }
    session.open();
    openedBySavepoint = false;
    if (locks) {
      session.link(0, Session.Access.READ_FOR_WRITE);
    }
    if (!in.atEnd() && !in.sees("WITH") && backend.has(Backend.Trait.SERVER)) {
      session
          .settings()
          .set(
              "SET TRANSACTION " + in.tokens().text(new Span(in.position(), in.tokens().size())),
              null);
    }
    if (nextTransaction != null) {
      session.settings().set(nextTransaction, null);
      nextTransaction = null;
    }
  }

  private void end(TokenReader in, boolean commit) throws SQLException {
    in.acceptAny("TRANSACTION", "WORK");
    if (!commit && in.accept("TO")) {
      in.accept("SAVEPOINT");
      session.rollbackTo(name(in));
      return;
    }
    in.accept("AND", "NO", "CHAIN");
    if (!in.atEnd()) {
      throw SqlState.REFUSED.error("Only a plain COMMIT or ROLLBACK is supported.");
    }
    if (!session.inTransaction() && !session.cluster().backend().has(Backend.Trait.SERVER)) {
      throw SqlState.BAD_TRANSACTION_STATE.error("There is no transaction to end.");
    }
    openedBySavepoint = false;
    session.end(commit);
  }

  private void savepoint(String name) throws SQLException {
    if (!session.inTransaction() && dialect.has(Dialect.Trait.DYNAMIC_TYPES)) {
      session.open();
      openedBySavepoint = true;
    }
    session.savepoint(name);
  }

  private void release(TokenReader in) throws SQLException {
    in.accept("SAVEPOINT");
    if (session.release(name(in)) && openedBySavepoint) {
      openedBySavepoint = false;
      session.end(true);
    }
  }

  private String name(TokenReader in) throws SQLException {
    String name = dialect.syntax().columnKey(in.name());
    in.expectEnd();
    return name;
  }

  private void set(TokenReader in, Namespace namespace) throws SQLException {
    Tokens tokens = in.tokens();
    String text = tokens.text();
    Ddl.requireNoListedName(tokens, namespace);
    String words =
        IntStream.range(0, tokens.size())
            .mapToObj(i -> tokens.get(i).text())
            .collect(Collectors.joining(" "))
            .toUpperCase(Locale.ROOT);
    if (words.matches("SET (SESSION |@@(SESSION\\.)?)?AUTOCOMMIT = .*")) {
      session.setAutoCommit(words.matches(".* (1|ON|TRUE)"));
    } else if (words.contains("SQL_MODE")
        || (words.matches(".*(NAMES |CHARACTER[ _]SET).*") && !words.contains("UTF8MB4"))
        || words.matches(".*STANDARD_CONFORMING_STRINGS .*OFF.*")) {
      throw SqlState.REFUSED.error(
          "This setting changes how SQL is read, which Sherd learns when it opens the cluster. Set"
              + " it in the URL or on the servers.");
    } else if (words.contains("SELECT")
        || words.matches("SET STATEMENT .*|.* @[^@ ]++(?! =).*|.* @[^@].*\\(.*")) {
      throw SqlState.REFUSED.error(
          "Each shard would compute its own value for this SET. Select the value first, and set it"
              + " as a constant.");
    } else if ((in.sees("LOCAL") && dialect.has(Dialect.Trait.SCHEMAS))
        || in.sees("CONSTRAINTS")
        || in.sees("TRANSACTION")) {
      if (in.sees("CONSTRAINTS")) {
        beforeSettingConstraints(tokens, namespace);
      }
      if (session.inTransaction()) {
        session.settings().set(text, null);
      } else if (!dialect.has(Dialect.Trait.SCHEMAS)) {
        nextTransaction = text;
      }
    } else {
      in.acceptAny("SESSION", "LOCAL");
      // A later SET replaces an earlier one only if it surely sets the same, and does not build on
      // it.
      boolean simple =
          !words.contains(",")
              && !words.contains("(")
              && !words.contains("TRANSACTION")
              && words.indexOf('@') == words.lastIndexOf('@');
      String key =
          simple ? "set " + in.peek().text() + (in.peek(1).is(".") ? in.peek(2).text() : "") : text;
      session.settings().set(text, key.toLowerCase(Locale.ROOT));
    }
  }

  private void beforeSettingConstraints(Tokens tokens, Namespace namespace) throws SQLException {
    if (!tokens.get(2).is("ALL") && !namespace.catalog().tables().isEmpty()) {
      throw SqlState.REFUSED.error(
          "The shards do not have a constraint under one name. Use SET CONSTRAINTS ALL.");
    }
    if (tokens.get(3).is("IMMEDIATE")) {
      session.checkEarly();
    }
  }
}
