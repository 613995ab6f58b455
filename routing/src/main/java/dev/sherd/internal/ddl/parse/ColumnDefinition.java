package dev.sherd.internal.ddl.parse;

import dev.sherd.internal.dialect.ConstraintKind;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.sql.Span;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.sql.TokenReader;
import dev.sherd.internal.sql.Tokens;
import dev.sherd.internal.sql.Words;
import dev.sherd.internal.syntax.Parser;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One column in CREATE TABLE or ALTER TABLE, with the spans of the parts that Sherd may have to
 * rewrite.
 */
public final class ColumnDefinition {
  private static final Set<String> AFTER_TYPE =
      Words.of(
          """
          CONSTRAINT PRIMARY NOT NULL UNIQUE CHECK DEFAULT COLLATE REFERENCES GENERATED AS
          AUTO_INCREMENT AUTOINCREMENT COMMENT ON KEY FIRST AFTER SERIAL , )
          """);

  /** Options of one word that mean the same for each physical table. */
  private static final Set<String> PLAIN_WORDS =
      Words.of(
"""
ASC ASCII BINARY COMPRESSED DEFERRABLE DESC ENFORCED INVISIBLE NOT NULL PERSISTENT SIGNED STORED
UNICODE UNSIGNED VIRTUAL VISIBLE ZEROFILL
""");

  /** And those that have one value, or a list in parentheses. */
  private static final List<String> PLAIN_PHRASES =
      List.of(
          "AS",
          "CHARACTER SET",
          "CHARSET",
          "COLUMN_FORMAT",
          "COMPRESSION",
          "GENERATED ALWAYS AS",
          "INCLUDE",
          "INITIALLY",
          "NO",
          "NULLS NOT",
          "NULLS",
          "ON CONFLICT",
          "REF_SYSTEM_ID",
          "SRID",
          "STORAGE",
          "USING INDEX TABLESPACE");

  private static final Map<String, String> SERIALS =
      Map.of(
          "serial",
          "integer",
          "serial4",
          "integer",
          "bigserial",
          "bigint",
          "serial8",
          "bigint",
          "smallserial",
          "smallint",
          "serial2",
          "smallint");

  public final String name;
  public final Span type;

  /** The type in lower case if it is SERIAL or one of its kin; otherwise empty. */
  public final String serial;

  public final Span span;
  public final List<Constraint> constraints = new ArrayList<>();

  /** Null unless it is declared an identity column. */
  public @Nullable SequenceOptions identity;

  /** The words that declare it an identity column. */
  public @Nullable Span identitySpan;

  public boolean always;
  public boolean notNull;
  public boolean updatesItself;
  public boolean descendingKey;

  /** The first word of an option that Sherd does not know, or -1. */
  public int unknownOption = -1;

  /** The default, including the word DEFAULT. */
  public @Nullable Span defaultSpan;

  public @Nullable Span commentSpan;
  public @Nullable String comment;

  public ColumnDefinition(TokenReader in) throws SQLException {
    int start = in.position();
    name = in.name();
    while (!in.atEnd()
        && !in.sees("WITH", "SYSTEM")
        && (!in.seesAny(AFTER_TYPE) || (in.sees("SERIAL") && !in.peek(1).is("DEFAULT")))) {
      in.skip();
    }
    type = in.since(start + 1);
    String typeName = Syntax.lowerAscii(in.tokens().text(type));
    serial = SERIALS.containsKey(typeName) ? typeName : "";
    if (!serial.isEmpty()) {
      identity = new SequenceOptions();
    }
    while (!in.atEnd()
        && !in.sees(",")
        && !in.sees(")")
        && !in.sees("FIRST")
        && !in.sees("AFTER")) {
      option(in);
    }
    span = in.since(start);
    in.skipElement();
  }

  /** The columns that a CREATE TABLE declares. */
  public static List<ColumnDefinition> allIn(Tokens createTable, Dialect dialect)
      throws SQLException {
    TokenReader in = new TokenReader(createTable);
    in.skipPast("(");
    List<ColumnDefinition> columns = new ArrayList<>();
    do {
      if (Constraint.startsAt(in, dialect)) {
        in.skipElement();
      } else {
        columns.add(new ColumnDefinition(in));
      }
    } while (in.accept(","));
    return columns;
  }

  /** The integer type behind SERIAL and its kin; otherwise null. */
  public @Nullable String serialType() {
    return SERIALS.get(serial);
  }

  public boolean isPrimaryKey() {
    return constraints.stream().anyMatch(constraint -> constraint.kind() == ConstraintKind.PRIMARY);
  }

  private void option(TokenReader in) throws SQLException {
    int start = in.position();
    int nameToken = -1;
    if (in.accept("CONSTRAINT")) {
      nameToken = in.position();
      in.name();
    }
    if (in.accept("PRIMARY", "KEY") || in.accept("KEY")) {
      descendingKey = in.sees("DESC");
      constraints.add(
          Constraint.ofColumn(in.since(start), ConstraintKind.PRIMARY, nameToken, name));
    } else if (in.accept("UNIQUE")) {
      in.accept("KEY");
      constraints.add(Constraint.ofColumn(in.since(start), ConstraintKind.UNIQUE, nameToken, name));
    } else if (in.accept("CHECK")) {
      in.skip();
      constraints.add(Constraint.ofColumn(in.since(start), ConstraintKind.CHECK, nameToken, name));
    } else if (in.sees("REFERENCES")) {
      constraints.add(Constraint.readReference(in, start, nameToken, List.of(name)));
    } else if (in.accept("DEFAULT")) {
      Parser.skipOperand(in);
      defaultSpan = in.since(start);
    } else if (in.accept("COMMENT")) {
      comment = in.string();
      commentSpan = in.since(start);
    } else if (in.acceptAny("AUTO_INCREMENT", "AUTOINCREMENT")) {
      identity = identity == null ? new SequenceOptions() : identity;
      identitySpan = in.since(start);
    } else if (seesIdentity(in)) {
      always = in.peek(1).is("ALWAYS");
      identity = readIdentity(in);
      identitySpan = in.since(start);
    } else if (in.accept("ON", "UPDATE")) {
      updatesItself = true;
      Parser.skipOperand(in);
    } else if (in.accept("COLLATE")) {
      in.skip();
      while (in.accept(".")) {
        in.skip();
      }
    } else if (!in.atEnd() && !in.sees(",") && !in.sees(")")) {
      notNull |= in.sees("NOT", "NULL");
      boolean known = in.seesAny(PLAIN_WORDS) || acceptPhrase(in);
      unknownOption = known || unknownOption >= 0 ? unknownOption : start;
      in.skip();
    }
  }

  /** Leaves its value to be skipped. */
  private static boolean acceptPhrase(TokenReader in) {
    boolean known =
        (in.peek(1).is("(") && in.accept("WITH"))
            || PLAIN_PHRASES.stream().anyMatch(phrase -> in.accept(phrase.split(" ", -1)));
    in.accept("=");
    return known;
  }

  public static boolean seesIdentity(TokenReader in) {
    return in.sees("GENERATED", "ALWAYS", "AS", "IDENTITY")
        || in.sees("GENERATED", "BY", "DEFAULT", "AS", "IDENTITY");
  }

  public static SequenceOptions readIdentity(TokenReader in) throws SQLException {
    in.skipPast("IDENTITY");
    if (!in.accept("(")) {
      return new SequenceOptions();
    }
    SequenceOptions options = SequenceOptions.read(in);
    in.expect(")");
    return options;
  }
}
