package dev.sherd.internal.ddl.parse;

import dev.sherd.internal.catalog.ForeignKey;
import dev.sherd.internal.dialect.ConstraintKind;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.sql.Span;
import dev.sherd.internal.sql.Token;
import dev.sherd.internal.sql.TokenReader;
import dev.sherd.internal.sql.Tokens;
import dev.sherd.internal.sql.Words;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * A key, index, check or foreign key in a table's definition.
 *
 * @param span from CONSTRAINT, if that is written
 * @param nameToken the position of its name, or -1
 * @param columns the parts that are whole columns under their own collations
 * @param parts the parenthesised list of all its parts; empty for a column's own constraint
 */
public record Constraint(
    Span span,
    ConstraintKind kind,
    int nameToken,
    List<String> columns,
    Span parts,
    List<String> parent,
    Span parentSpan,
    List<String> parentColumns) {

  private static final Set<String> STARTS =
      Set.of("CONSTRAINT", "PRIMARY", "UNIQUE", "CHECK", "FOREIGN");
  private static final Set<String> INDEX_STARTS = Set.of("KEY", "INDEX", "FULLTEXT", "SPATIAL");
  private static final Set<String> OPERATOR_WORDS = Words.of("AND OR NOT IN IS NULL BETWEEN LIKE");
  private static final Set<String> SORT_WORDS =
      Set.of("ASC", "DESC", "NULLS", "AUTOINCREMENT", ",", ")");

  /** Whether a table's element that starts here is not a column. */
  public static boolean startsAt(TokenReader in, Dialect dialect) {
    return in.seesAny(STARTS)
        || (in.sees("CLUSTERED") && (in.peek(1).is("KEY") || in.peek(1).is("INDEX")))
        || in.sees("NOT", "NULL")
        || in.sees("EXCLUDE", "USING")
        || in.sees("EXCLUDE", "(")
        || (dialect.has(Dialect.Trait.INLINE_INDEXES) && in.seesAny(INDEX_STARTS));
  }

  /** Reads a table constraint, as opposed to one inside a column's definition. */
  public static Constraint read(TokenReader in) throws SQLException {
    int start = in.position();
    int nameToken = -1;
    if (in.accept("CONSTRAINT") && !in.seesAny(STARTS)) {
      nameToken = in.position();
      in.name();
    }
    Token word = in.next();
    ConstraintKind kind =
        INDEX_STARTS.contains(word.word())
            ? ConstraintKind.INDEX
            : Arrays.stream(ConstraintKind.values())
                .filter(each -> word.is(each.name()))
                .findFirst()
                .orElseThrow(
                    () -> in.unexpected("PRIMARY KEY, UNIQUE, CHECK or FOREIGN KEY before this"));
    in.acceptAny("KEY", "INDEX");
    in.accept("IF", "NOT", "EXISTS");
    if (in.peek().isName()
        && !in.sees("USING")
        && !in.sees("NULLS")
        && (nameToken < 0 || kind != ConstraintKind.FOREIGN)) {
      nameToken = in.position();
    }
    in.skipTo("(");
    int partsStart = in.position();
    List<String> columns = plainColumns(in);
    Span parts = in.since(partsStart);
    Constraint reference =
        kind == ConstraintKind.FOREIGN ? readReference(in, start, nameToken, columns) : null;
    // SQLite needs no comma between two table constraints.
    while (!in.atEnd() && !in.sees(",") && !in.sees(")") && !in.seesAny(STARTS)) {
      in.skip();
    }
    return reference == null
        ? new Constraint(
            in.since(start), kind, nameToken, columns, parts, List.of(), parts, List.of())
        : new Constraint(
            in.since(start),
            kind,
            nameToken,
            columns,
            parts,
            reference.parent,
            reference.parentSpan,
            reference.parentColumns);
  }

  static Constraint ofColumn(Span span, ConstraintKind kind, int nameToken, String column) {
    Span none = new Span(span.to(), span.to());
    return new Constraint(span, kind, nameToken, List.of(column), none, List.of(), none, List.of());
  }

  /** Reads from REFERENCES to the end of its actions. */
  static Constraint readReference(TokenReader in, int start, int nameToken, List<String> columns)
      throws SQLException {
    in.expect("REFERENCES");
    int parentStart = in.position();
    List<String> parent = in.qualifiedName();
    Span parentSpan = in.since(parentStart);
    List<String> parentColumns = in.sees("(") ? plainColumns(in) : List.of();
    while (true) {
      if (in.accept("ON", "DELETE") || in.accept("ON", "UPDATE")) {
        in.acceptAny("SET", "NO");
        in.next();
        if (in.sees("(")) {
          in.skip();
        }
      } else if (in.acceptAny("MATCH", "INITIALLY")) {
        in.next();
      } else if (!in.acceptAny("DEFERRABLE", "ENFORCED")
          && !in.accept("NOT", "DEFERRABLE")
          && !in.accept("NOT", "ENFORCED")) {
        return new Constraint(
            in.since(start),
            ConstraintKind.FOREIGN,
            nameToken,
            columns,
            new Span(start, start),
            parent,
            parentSpan,
            parentColumns);
      }
    }
  }

  /** Reads a list of index parts. */
  public static List<String> plainColumns(TokenReader in) throws SQLException {
    List<String> columns = new ArrayList<>();
    in.expect("(");
    do {
      if ((in.peek().isName() || in.peek().kind() == Token.Kind.STRING)
          && SORT_WORDS.contains(in.peek(1).word())) {
        columns.add(in.tokens().name(in.position()));
      }
      in.skipElement();
    } while (in.accept(","));
    in.expect(")");
    return columns;
  }

  public boolean isUnique() {
    return kind == ConstraintKind.PRIMARY
        || kind == ConstraintKind.UNIQUE
        || kind == ConstraintKind.EXCLUDE;
  }

  public boolean isInline() {
    return parts.isEmpty();
  }

  /** The columns after which it is named by default. A check has one only if it reads just one. */
  public List<String> namingColumns(Tokens tokens) {
    if (kind != ConstraintKind.CHECK || isInline()) {
      return columns;
    }
    List<String> names =
        IntStream.range(parts.from(), parts.to())
            .filter(
                i ->
                    tokens.get(i).isName()
                        && !tokens.get(i + 1).is("(")
                        && !OPERATOR_WORDS.contains(tokens.get(i).word()))
            .mapToObj(tokens::name)
            .distinct()
            .toList();
    return names.size() == 1 ? names : List.of();
  }

  /** What a foreign key says after its parent. */
  public ForeignKey.Rules rules(Tokens tokens) {
    String words = tokens.words(new Span(parentSpan.to(), span.to()));
    return new ForeignKey.Rules(action(words, "DELETE"), action(words, "UPDATE"), timing(words));
  }

  /** From the {@link Tokens#words} of a constraint. */
  public static ForeignKey.Timing timing(String words) {
    if (words.contains("NOT DEFERRABLE")) {
      return ForeignKey.Timing.IMMEDIATE;
    }
    return words.contains("INITIALLY DEFERRED")
        ? ForeignKey.Timing.DEFERRED
        : words.contains(" DEFERRABLE")
            ? ForeignKey.Timing.DEFERRABLE
            : ForeignKey.Timing.IMMEDIATE;
  }

  /** Whether a foreign key has a clause that only the backend can enforce. */
  public boolean needsBackend(Tokens tokens) {
    return tokens
        .words(span)
        .matches(".* (MATCH FULL|MATCH PARTIAL|SET NULL \\(|, PERIOD [^,)]).*");
  }

  public boolean isEnforced(Tokens tokens) {
    return !tokens.words(span).contains(" NOT ENFORCED");
  }

  private static ForeignKey.Action action(String words, String event) {
    return Arrays.stream(ForeignKey.Action.values())
        .filter(action -> words.contains("ON " + event + " " + action.sql()))
        .findFirst()
        .orElse(ForeignKey.Action.NO_ACTION);
  }

  /** Whether a list of index parts holds nothing but these columns. */
  public static boolean listsOnly(List<String> columns, Span parts, Tokens tokens)
      throws SQLException {
    TokenReader in = new TokenReader(tokens);
    in.moveTo(parts.from() + 1);
    int count = 0;
    do {
      in.skipElement();
      count++;
    } while (in.accept(","));
    return count == columns.size();
  }
}
