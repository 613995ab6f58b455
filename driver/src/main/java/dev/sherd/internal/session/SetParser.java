package dev.sherd.internal.session;

import dev.sherd.internal.sql.Span;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.sql.Token;
import dev.sherd.internal.sql.TokenReader;
import dev.sherd.internal.sql.Tokens;
import dev.sherd.internal.transaction.Isolation;
import dev.sherd.internal.transaction.LocalSetting;
import dev.sherd.internal.transaction.TransactionOptions;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.StringJoiner;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Reads SET and RESET, and tells what each part sets and for how long. */
final class SetParser {
  /** The variables that are set by words of their own, by those words. */
  private static final Map<String, String> PHRASES =
      Map.of(
          "TIME ZONE", "timezone",
          "SCHEMA", "search_path",
          "AUTHORIZATION", "session_authorization",
          "XML OPTION", "xmloption",
          "CHARACTER SET", "character set",
          "CHAR SET", "character set",
          "CHARSET", "character set");

  /** Statements use these up, so giving them to another connection later would be wrong. */
  private static final Set<String> CONSUMED =
      Set.of("insert_id", "last_insert_id", "identity", "rand_seed1", "rand_seed2", "seed");

  private static final Set<String> SERVER_SCOPES = Set.of("GLOBAL", "PERSIST", "PERSIST_ONLY");
  private static final Set<String> TRUE = Set.of("1", "on", "true", "yes", "t");
  private static final Set<String> FALSE = Set.of("0", "off", "false", "no", "f");

  private final TokenReader in;
  private final Tokens tokens;

  /** Whether the dialect sets a list of assignments, with scopes such as GLOBAL and {@code @@}. */
  private final boolean assignmentLists;

  private final Set<String> computed = new LinkedHashSet<>();
  private String scope = "SESSION";

  SetParser(TokenReader in) {
    this.in = in;
    this.tokens = in.tokens();
    this.assignmentLists = in.has(Syntax.Feature.VARIABLES);
  }

  static boolean setsUserVariablesOnly(Tokens tokens) {
    int depth = 0;
    for (int i = 0; i < tokens.size(); i++) {
      depth += tokens.get(i).is("(") ? 1 : tokens.get(i).is(")") ? -1 : 0;
      if ((i == 0 || (depth == 0 && tokens.get(i).is(",")))
          && !tokens.get(i + 1).isUserVariable()) {
        return false;
      }
    }
    return tokens.get(0).is("SET");
  }

  SessionCommand reset() throws SQLException {
    if (assignmentLists) {
      return new SessionCommand.SetServer(tokens.text());
    }
    in.accept("SESSION");
    return new SessionCommand.SetSession(
        in.accept("ALL") ? "RESET ALL" : variable(), tokens.text());
  }

  SessionCommand set() throws SQLException {
    if (in.sees("STATEMENT") && !in.peek(1).is("=")) {
      throw computedOnEachShard();
    }
    if (in.sees("CONSTRAINTS")) {
      return constraints();
    }
    if (in.accept("TRANSACTION") || (!assignmentLists && in.accept("LOCAL", "TRANSACTION"))) {
      return in.sees("SNAPSHOT")
          ? new SessionCommand.SetLocal(new LocalSetting.Snapshot(tokens.text()), false)
          : new SessionCommand.SetTransaction(SessionCommandParser.options(in));
    }
    if (in.accept("SESSION", "CHARACTERISTICS", "AS", "TRANSACTION")
        || in.accept("SESSION", "TRANSACTION")
        || in.accept("LOCAL", "TRANSACTION")) {
      TransactionOptions options = SessionCommandParser.options(in);
      return assignmentLists || tokens.get(2).is("CHARACTERISTICS")
          ? new SessionCommand.SetSession(keyOf(options), tokens.text())
          : new SessionCommand.SetTransaction(options);
    }
    return assignmentLists ? assignments() : oneVariable();
  }

  /** A later statement replaces this one only if it sets the same modes. */
  private static String keyOf(TransactionOptions options) {
    return "transaction"
        + (options.isolation() == null ? "" : " isolation")
        + (options.readOnly() == null ? "" : " read only")
        + (options.deferrable() == null ? "" : " deferrable");
  }

  private SessionCommand constraints() throws SQLException {
    in.next();
    if (!in.accept("ALL")) {
      return new SessionCommand.SetLocal(new LocalSetting.Variable(tokens.text(), null), true);
    }
    if (!in.acceptAny("DEFERRED", "IMMEDIATE")) {
      throw in.unexpected("DEFERRED or IMMEDIATE");
    }
    in.expectEnd();
    return new SessionCommand.SetLocal(
        new LocalSetting.Constraints(in.peek(-1).is("DEFERRED")), false);
  }

  /** PostgreSQL's form, whose commas belong to the value. */
  private SessionCommand oneVariable() throws SQLException {
    boolean local = in.accept("LOCAL");
    in.accept("SESSION");
    in.accept("SESSION");
    String name = variable();
    in.acceptAny("=", "TO");
    Span value = new Span(in.position(), tokens.size());
    requireAllowed(name, value);
    SessionCommand own = ofSherd(name, value, true);
    if (own != null) {
      return own;
    }
    if (CONSUMED.contains(name)) {
      return new SessionCommand.SetSeveral(tokens.text(), List.of(), Set.of(), true);
    }
    return local
        ? new SessionCommand.SetLocal(new LocalSetting.Variable(tokens.text(), null), false)
        : new SessionCommand.SetSession(name, tokens.text());
  }

  private SessionCommand assignments() throws SQLException {
    if (in.sees("PASSWORD")
        || in.sees("DEFAULT", "ROLE")
        || in.sees("GLOBAL", "TRANSACTION")
        || in.sees("RESOURCE", "GROUP")) {
      return new SessionCommand.SetServer(tokens.text());
    }
    if (in.sees("ROLE")) {
      return new SessionCommand.SetSession("role", tokens.text());
    }
    List<SessionCommand> parts = new ArrayList<>();
    StringJoiner sent = new StringJoiner(", ", "SET ", "").setEmptyValue("");
    boolean pins = false;
    do {
      if (in.peek().isUserVariable()) {
        int start = in.position();
        in.next();
        value("");
        sent.add(tokens.text(in.since(start)));
        pins = true;
      } else {
        int from = in.position();
        SessionCommand part = assignment();
        pins |= IntStream.range(from, in.position()).anyMatch(i -> tokens.get(i).isUserVariable());
        if (part instanceof SessionCommand.SetSession session && CONSUMED.contains(session.key())) {
          pins = true;
        } else {
          parts.add(part);
        }
        if (part instanceof SessionCommand.SetSession session) {
          sent.add(session.sql().substring("SET ".length()));
        } else if (part instanceof SessionCommand.SetServer server) {
          sent.add(server.sql().substring("SET ".length()));
        }
      }
    } while (in.accept(","));
    in.expectEnd();
    return parts.size() == 1 && !pins && computed.isEmpty()
        ? parts.get(0)
        : new SessionCommand.SetSeveral(sent.toString(), parts, computed, pins);
  }

  /** One of a list. A scope that is given as a word holds for those after it too. */
  private SessionCommand assignment() throws SQLException {
    if (in.seesAny(SERVER_SCOPES) || in.sees("SESSION") || in.sees("LOCAL")) {
      scope = in.next().word();
    }
    int start = in.position();
    String own = scope;
    boolean bare = false;
    String name;
    if (in.peek().kind() == Token.Kind.VARIABLE) {
      String[] parts = Syntax.lowerAscii(in.next().text()).substring(2).split("\\.", 2);
      bare = parts.length == 1 || !parts[0].matches("session|local|global|persist(_only)?");
      own = bare ? "SESSION" : parts[0].toUpperCase(Locale.ROOT);
      name = bare ? String.join(".", parts) : parts[1];
    } else {
      name = variable();
    }
    boolean scoped =
        tokens.get(start).kind() != Token.Kind.VARIABLE && (in.sees("=") || in.sees(":="));
    Span value = value(name);
    String sql = "SET " + (scoped ? own + " " : "") + tokens.text(in.since(start));
    if (isCharacterSet(name)) {
      // Dumps name the three-byte form, under which the server would lose characters of a key.
      sql = sql.replaceAll("(?i)(?<![@\\w])utf8(mb3)?(?![a-z0-9])", "utf8mb4");
    }
    if (name.equals("sql_select_limit") && !SERVER_SCOPES.contains(own)) {
      return selectLimit(value);
    }
    if (SERVER_SCOPES.contains(own)) {
      if (name.matches("sql_mode|sql_select_limit")) {
        throw changesReading();
      }
      if (tokens.get(value.from()).isUserVariable()) {
        throw computedOnEachShard();
      }
      return new SessionCommand.SetServer(sql);
    }
    SessionCommand ofSherd = ofSherd(name, value, bare);
    if (ofSherd == null
        && !name.matches("names|character set")
        && (name.equals("sql_mode") || !isConstant(value))) {
      computed.add(name);
    }
    return ofSherd != null ? ofSherd : new SessionCommand.SetSession(name, sql);
  }

  /** The shards must not have it, since it would cut the results that Sherd reads for itself. */
  private SessionCommand selectLimit(Span value) throws SQLException {
    if (!word(value).matches("default|\\d+")) {
      throw SqlState.REFUSED.error(
          "Sherd applies sql_select_limit itself, and needs it as a number or DEFAULT.");
    }
    return new SessionCommand.SetSelectLimit(
        word(value).matches("\\d{1,18}") ? (Long) Long.parseLong(word(value)) : null);
  }

  private Span value(String name) throws SQLException {
    in.acceptAny("=", ":=");
    int start = in.position();
    in.skipElement();
    requireAllowed(name, in.since(start));
    return in.since(start);
  }

  /** A value such as {@code 'index_merge=off'} changes a part of what the variable held. */
  private boolean isConstant(Span value) {
    Token first = tokens.get(value.from());
    return value.to() - value.from() == 1
        && first.kind() != Token.Kind.VARIABLE
        && !first.text().contains("=");
  }

  private String variable() throws SQLException {
    for (Map.Entry<String, String> phrase : PHRASES.entrySet()) {
      if (in.accept(phrase.getKey().split(" ", -1))) {
        return phrase.getValue();
      }
    }
    return Syntax.lowerAscii(String.join(".", in.qualifiedName()));
  }

  /**
   * The command for a variable that is Sherd's own state; null for any other.
   *
   * @param ofTransaction whether this spelling of a transaction's mode sets it for one transaction
   */
  private @Nullable SessionCommand ofSherd(String name, Span value, boolean ofTransaction)
      throws SQLException {
    if (name.equals("autocommit")) {
      return new SessionCommand.SetAutoCommit(word(value).equals("default") || flag(name, value));
    }
    TransactionOptions options =
        switch (ofTransaction ? name : "") {
          case "transaction_isolation", "tx_isolation" ->
              new TransactionOptions(isolation(value), null, null);
          case "transaction_read_only", "tx_read_only" ->
              new TransactionOptions(null, flag(name, value), null);
          case "transaction_deferrable" -> new TransactionOptions(null, null, flag(name, value));
          default -> null;
        };
    return options == null ? null : new SessionCommand.SetTransaction(options);
  }

  private Isolation isolation(Span value) throws SQLException {
    for (Isolation level : Isolation.values()) {
      if (level.sql().equalsIgnoreCase(word(value).replace('-', ' '))) {
        return level;
      }
    }
    throw SqlState.BAD_VALUE.error("The isolation level must be named, as in 'READ COMMITTED'.");
  }

  private boolean flag(String name, Span value) throws SQLException {
    if (!TRUE.contains(word(value)) && !FALSE.contains(word(value))) {
      throw SqlState.BAD_VALUE.error("The value of " + name + " must be ON or OFF, as a constant.");
    }
    return TRUE.contains(word(value));
  }

  /** In lower case, and without its quotes if it is one string. */
  private String word(Span value) {
    String text = tokens.text(value);
    boolean string =
        value.to() - value.from() == 1 && tokens.get(value.from()).kind() == Token.Kind.STRING;
    return Syntax.lowerAscii(
        string ? Objects.requireNonNullElse(tokens.syntax().stringValue(text), text) : text);
  }

  private void requireAllowed(String name, Span value) throws SQLException {
    if (name.matches("completion_type|sql_auto_is_null")
        && !word(value).matches("0|default|no_chain|off")) {
      throw SqlState.REFUSED.error(
          "The setting "
              + name
              + " would also change the statements that Sherd sends for itself. Leave it at its default.");
    }
    boolean readBack =
        assignmentLists && !name.matches("names|character set") && !isConstant(value);
    if ((isCharacterSet(name) && !readBack && !word(value).matches("(?s).*utf8.*|null"))
        || (name.equals("standard_conforming_strings") && FALSE.contains(word(value)))) {
      throw changesReading();
    }
    for (int i = value.from(); i < value.to(); i++) {
      if (tokens.get(i).is("SELECT")) {
        throw computedOnEachShard();
      }
    }
  }

  static boolean isCharacterSet(String name) {
    return name.matches("names|character[ _]set.*|collation_connection");
  }

  static SQLException changesReading() {
    return SqlState.REFUSED.error(
        "This setting changes how SQL is read, which Sherd learns when it opens the cluster. Set it in the URL or on the servers.");
  }

  private static SQLException computedOnEachShard() {
    return SqlState.REFUSED.error(
        "Each shard would compute its own value for this SET. Select the value first, and set it"
            + " as a constant.");
  }
}
