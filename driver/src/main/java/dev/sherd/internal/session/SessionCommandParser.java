package dev.sherd.internal.session;

import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.TokenReader;
import dev.sherd.internal.sql.Tokens;
import dev.sherd.internal.transaction.Isolation;
import dev.sherd.internal.transaction.TransactionOptions;
import java.sql.SQLException;
import java.util.Set;
import java.util.stream.IntStream;

/** Reads the statements that begin and end transactions. {@link SetParser} reads the rest. */
public final class SessionCommandParser {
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

  private SessionCommandParser() {}

  /** A SET of user variables only is an ordinary statement of shard 0, where those live. */
  public static boolean handles(Tokens tokens) {
    return STARTS.contains(tokens.get(0).word()) && !SetParser.setsUserVariablesOnly(tokens);
  }

  public static boolean discardsAll(Tokens tokens) {
    return tokens.size() == 2 && tokens.get(0).is("DISCARD") && tokens.get(1).is("ALL");
  }

  static SessionCommand parse(Tokens tokens) throws SQLException {
    TokenReader in = new TokenReader(tokens);
    if (discardsAll(tokens)) {
      return new SessionCommand.Discard();
    }
    return switch (in.next().word()) {
      case "BEGIN", "START" -> begin(in);
      case "COMMIT", "END" -> end(in, true);
      case "ROLLBACK", "ABORT" -> end(in, false);
      case "SAVEPOINT" -> new SessionCommand.Savepoint(savepoint(in));
      case "RELEASE" -> {
        in.accept("SAVEPOINT");
        yield new SessionCommand.Release(savepoint(in));
      }
      case "SET" -> new SetParser(in).set();
      case "RESET" -> new SetParser(in).reset();
      case "USE" -> new SessionCommand.Use(in.name());
      default ->
          throw SqlState.REFUSED.error(
              tokens.get(0).word()
                  + " would act on one shard only. Use JDBC's own transactions and prepared"
                  + " statements.");
    };
  }

  private static SessionCommand begin(TokenReader in) throws SQLException {
    if (in.sees("NOT", "ATOMIC") || (in.peek(-1).is("START") && !in.sees("TRANSACTION"))) {
      throw SqlState.REFUSED.error("This statement would act on one shard only.");
    }
    boolean immediate = in.acceptAny("IMMEDIATE", "EXCLUSIVE");
    in.accept("DEFERRED");
    in.acceptAny("TRANSACTION", "WORK");
    if (in.peek().isName() && in.position() == in.tokens().size() - 1 && !in.sees("DEFERRABLE")) {
      // SQLite lets a transaction have a name, which means nothing.
      in.next();
    }
    Tokens tokens = in.tokens();
    boolean snapshot =
        IntStream.range(0, tokens.size()).anyMatch(i -> tokens.get(i).is("CONSISTENT"));
    return new SessionCommand.Begin(options(in), immediate, snapshot);
  }

  /** The modes of a transaction, up to the end of the statement. */
  static TransactionOptions options(TokenReader in) throws SQLException {
    TransactionOptions options = TransactionOptions.NONE;
    while (!in.atEnd()) {
      if (in.accept("ISOLATION", "LEVEL")) {
        options = options.and(new TransactionOptions(isolation(in), null, null));
      } else if (in.accept("READ", "ONLY") || in.accept("READ", "WRITE")) {
        options = options.and(new TransactionOptions(null, in.peek(-1).is("ONLY"), null));
      } else if (in.accept("DEFERRABLE") || in.accept("NOT", "DEFERRABLE")) {
        options = options.and(new TransactionOptions(null, null, !in.peek(-2).is("NOT")));
      } else if (!in.accept("WITH", "CONSISTENT", "SNAPSHOT")) {
        throw in.unexpected("ISOLATION LEVEL, READ ONLY or READ WRITE");
      }
      in.accept(",");
    }
    return options;
  }

  private static Isolation isolation(TokenReader in) throws SQLException {
    for (Isolation level : Isolation.values()) {
      if (in.accept(level.name().split("_", -1))) {
        return level;
      }
    }
    throw in.unexpected("an isolation level");
  }

  private static SessionCommand end(TokenReader in, boolean commit) throws SQLException {
    in.acceptAny("TRANSACTION", "WORK");
    if (!commit && in.accept("TO")) {
      in.accept("SAVEPOINT");
      return new SessionCommand.RollbackTo(savepoint(in));
    }
    in.accept("AND", "NO", "CHAIN");
    boolean chain = in.accept("AND", "CHAIN");
    in.accept("NO", "RELEASE");
    if (!in.atEnd()) {
      throw SqlState.REFUSED.error("COMMIT and ROLLBACK take no option but AND CHAIN.");
    }
    return new SessionCommand.End(commit, chain);
  }

  private static String savepoint(TokenReader in) throws SQLException {
    String name = in.tokens().syntax().columnKey(in.name());
    in.expectEnd();
    return name;
  }
}
