package dev.sherd.internal.ddl.constraint;

import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.IndexFormula;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.ddl.change.DdlContext;
import dev.sherd.internal.ddl.parse.ColumnDefinition;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.sql.Edits;
import dev.sherd.internal.sql.Shape;
import dev.sherd.internal.sql.Span;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.sql.Token;
import dev.sherd.internal.sql.TokenReader;
import dev.sherd.internal.sql.Tokens;
import dev.sherd.internal.sql.Words;
import dev.sherd.internal.syntax.Expr;
import dev.sherd.internal.syntax.Parser;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Reads the key of a unique index that is partial, or on expressions, prefixes or generated
 * columns.
 */
final class FormulaReader {
  private static final Set<String> ORDER_WORDS = Words.of("ASC DESC NULLS FIRST LAST");

  private final Table table;
  private final DdlContext context;
  private final Syntax syntax;
  private final List<String> sources = new ArrayList<>();

  FormulaReader(Table table, DdlContext context) {
    this.table = table;
    this.context = context;
    this.syntax = context.syntax();
  }

  /**
   * The parts get their types later. It fails with {@link SqlState#SYNTAX} if Sherd could not
   * compute them as the backend does.
   *
   * @param parts the list of parts; empty for a column's own key
   * @param whole the declaration, which may end in a WHERE
   */
  IndexFormula read(List<String> columns, Span parts, Span whole, Tokens tokens)
      throws SQLException {
    TokenReader in = new TokenReader(tokens);
    List<Column> read = new ArrayList<>();
    for (String column : parts.isEmpty() ? columns : List.<String>of()) {
      read.add(part(syntax.quoteName(column), read.size()));
    }
    for (in.moveTo(parts.from() + 1); in.position() < parts.to(); in.next()) {
      int start = in.position();
      in.skipElement();
      read.add(part(expression(tokens, in.since(start)), read.size()));
    }
    while (!parts.isEmpty() && in.position() < whole.to() && !in.accept("WHERE")) {
      in.skip();
    }
    String condition =
        parts.isEmpty() || in.position() >= whole.to()
            ? ""
            : template(tokens.text(new Span(in.position(), whole.to())));
    return new IndexFormula(sources, read, condition);
  }

  /** A part without its order and its operator class. */
  private String expression(Tokens tokens, Span element) {
    int end = element.to();
    while (end - element.from() > 1 && ORDER_WORDS.contains(tokens.get(end - 1).word())) {
      end--;
    }
    end -= tokens.get(end - 1).word().endsWith("_OPS") && end - element.from() > 1 ? 1 : 0;
    Token first = tokens.get(element.from());
    boolean prefix =
        context.has(Dialect.Trait.INLINE_INDEXES) && first.isName() && end - element.from() == 4;
    return prefix
        ? "LEFT(" + first.text() + ", " + tokens.get(end - 2).text() + ")"
        : tokens.text(new Span(element.from(), end));
  }

  private Column part(String expression, int position) throws SQLException {
    Expr whole = Parser.parseExpression(lex(expression)).bare();
    Column plain = whole instanceof Expr.Name name ? table.find(name.last(), syntax) : null;
    String collation =
        whole instanceof Expr.Collate collate
            ? Syntax.lowerAscii(collate.collation())
            : plain == null ? "" : plain.collation();
    if (context.has(Dialect.Trait.TYPE_AFFINITY)
        && !(whole instanceof Expr.Collate)
        && whole.anyMatch(Expr.Collate.class::isInstance)) {
      throw SqlState.SYNTAX.error("its COLLATE does not follow a whole part.");
    }
    return new Column(
        IndexFormula.partName(position),
        "",
        collation,
        true,
        template(expression),
        false,
        false,
        null,
        null);
  }

  private Tokens lex(String text) throws SQLException {
    return context.namespace().lex(Shape.escapeMarkers(context.namespace().lex(text)));
  }

  private String template(String expression) throws SQLException {
    Tokens tokens = lex(expression);
    List<Expr> nodes = new ArrayList<>();
    Parser.parseExpression(tokens).walk(nodes::add);
    Edits edits = new Edits(tokens);
    for (Expr node : nodes) {
      requireNoAffinity(node);
      Column column = node instanceof Expr.Name name ? table.find(name.last(), syntax) : null;
      if (node instanceof Expr.Star || (node instanceof Expr.Name && column == null)) {
        throw SqlState.SYNTAX.error(tokens.text(node.span()) + " is not one of its columns.");
      }
      if (column != null && column.computed()) {
        edits.replace(
            node.span(),
            context.dialect().assigned("(" + template(generation(column)) + ")", column));
      } else if (column != null) {
        if (!sources.contains(column.name())) {
          sources.add(column.name());
        }
        edits.replace(node.span(), Tokens.marker(sources.indexOf(column.name())));
      }
    }
    return edits.render();
  }

  /**
   * SQLite converts a constant to its column's kind for a comparison, which a value in its place
   * would not cause.
   */
  private void requireNoAffinity(Expr node) throws SQLException {
    if (!context.has(Dialect.Trait.TYPE_AFFINITY)
        || !(node instanceof Expr.Comparison
            || node instanceof Expr.In
            || node instanceof Expr.Between
            || (node instanceof Expr.Other other && other.operator().equals("IS")))) {
      return;
    }
    List<Expr> sides =
        node.children().stream()
            .flatMap(side -> side instanceof Expr.Row row ? row.items().stream() : Stream.of(side))
            .map(Expr::bare)
            .toList();
    for (Expr side : sides) {
      Column column = side instanceof Expr.Name name ? table.find(name.last(), syntax) : null;
      String otherKind =
          column == null
              ? ""
              : column.type().matches("(?i).*(char|clob|text).*")
                  ? "[\\d.].*"
                  : "'\\s*[-+]?[\\d.]+\\s*'";
      if (column != null
          && sides.stream()
              .anyMatch(
                  each ->
                      each instanceof Expr.Constant constant
                          && constant.literal().text().matches(otherKind))) {
        throw SqlState.SYNTAX.error(
            "it compares " + column.name() + " with a constant of another type.");
      }
    }
  }

  private String generation(Column column) throws SQLException {
    Tokens create = context.createStatement(table.name());
    TokenReader in = new TokenReader(create);
    in.moveTo(
        ColumnDefinition.allIn(create, context.dialect()).stream()
            .filter(each -> each.name.equalsIgnoreCase(column.name()))
            .findFirst()
            .orElseThrow()
            .span
            .from());
    in.skipPast("AS");
    int start = in.position();
    in.skip();
    return create.text(in.since(start));
  }
}
