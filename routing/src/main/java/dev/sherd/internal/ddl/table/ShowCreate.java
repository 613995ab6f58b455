package dev.sherd.internal.ddl.table;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.ForeignKey;
import dev.sherd.internal.catalog.GlobalIndex;
import dev.sherd.internal.catalog.Sequence;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.ddl.change.DdlContext;
import dev.sherd.internal.ddl.parse.ColumnDefinition;
import dev.sherd.internal.ddl.parse.Layout;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.sql.Edits;
import dev.sherd.internal.sql.Span;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.sql.TokenReader;
import dev.sherd.internal.sql.Tokens;
import dev.sherd.keygen.BitReversed;
import dev.sherd.keygen.Ordered;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Writes the DDL that recreates a table with its layout. */
public final class ShowCreate {
  private ShowCreate() {}

  /** The backend's own text for the stand-in, with all that only Sherd knows put back. */
  public static String of(Table table, DdlContext context) throws SQLException {
    return String.join(";\n", statements(table, context));
  }

  static List<String> statements(Table table, DdlContext context) throws SQLException {
    Syntax syntax = context.syntax();
    List<String> statements = new ArrayList<>(context.definition(table.name()));
    Tokens tokens = context.namespace().lex(statements.get(0));
    Edits edits = new Edits(tokens);
    boolean comments = !context.has(Dialect.Trait.INLINE_COMMENTS);
    for (ColumnDefinition definition :
        table.id() == 0
            ? List.<ColumnDefinition>of()
            : ColumnDefinition.allIn(tokens, context.dialect())) {
      Column column = requireNonNull(table.find(definition.name, syntax));
      Column.Identity identity = column.identity();
      if (column.filled() && definition.defaultSpan != null) {
        edits.replace(definition.defaultSpan, "");
      }
      edits.append(
          definition.span,
          (identity == null ? "" : identity(identity))
              + (column.filled() ? " DEFAULT " + column.defaultSql() : "")
              + (comments && column.comment() != null
                  ? " COMMENT " + syntax.quoteString(column.comment())
                  : ""));
    }
    String comment =
        comments && table.comment() != null
            ? "\nCOMMENT " + syntax.quoteString(table.comment())
            : "";
    if (!table.hasStandIn()) {
      edits.replace(
          Span.at(closing(tokens)),
          table.foreignKeys().stream()
                  .filter(ForeignKey::bySherd)
                  .map(key -> ", " + foreignKey(key, syntax))
                  .collect(Collectors.joining())
              + ")");
    }
    for (GlobalIndex index : table.globalIndexes()) {
      if (index.declared()) {
        leaveOut(index, tokens, edits, context);
        statements.removeIf(
            sql ->
                !sql.equals(tokens.source())
                    && sql.matches(
                        "(?is)CREATE (UNIQUE )?INDEX \"?"
                            + Pattern.quote(index.local().name())
                            + "\"? ON .*"));
        statements.add(global(table, index, syntax));
      }
    }
    statements.set(0, edits.render() + "\n" + Layout.clauses(table, syntax) + comment);
    return statements;
  }

  static int closing(Tokens tokens) throws SQLException {
    TokenReader in = new TokenReader(tokens);
    in.skipTo("(");
    in.skip();
    return in.position() - 1;
  }

  public static String foreignKey(ForeignKey key, Syntax syntax) {
    return (key.name().isEmpty() ? "" : "CONSTRAINT " + syntax.quoteName(key.name()) + " ")
        + "FOREIGN KEY ("
        + syntax.quoteNames(key.columns())
        + ") REFERENCES "
        + key.parent().quoted(syntax)
        + " ("
        + syntax.quoteNames(key.parentColumns())
        + ") ON DELETE "
        + key.rules().onDelete().sql()
        + " ON UPDATE "
        + key.rules().onUpdate().sql()
        + switch (key.rules().timing()) {
          case IMMEDIATE -> "";
          case DEFERRABLE -> " DEFERRABLE";
          case DEFERRED -> " DEFERRABLE INITIALLY DEFERRED";
        };
  }

  /** Removes the index from the CREATE TABLE, on a backend that lists indexes there. */
  private static void leaveOut(GlobalIndex index, Tokens tokens, Edits edits, DdlContext context)
      throws SQLException {
    TokenReader in = new TokenReader(tokens);
    for (int i = 0; i < tokens.size() && context.has(Dialect.Trait.INLINE_INDEXES); i++) {
      in.moveTo(i);
      if (in.accept(",")
          && (in.accept("KEY") || in.accept("UNIQUE", "KEY"))
          && in.name().equals(index.local().name())) {
        in.skipElement();
        edits.replace(in.since(i), "");
      }
    }
  }

  private static String global(Table table, GlobalIndex index, Syntax syntax) {
    return (index.local().unique() ? "CREATE UNIQUE" : "CREATE")
        + " GLOBAL INDEX "
        + syntax.quoteName(index.local().name())
        + " ON "
        + table.name().quoted(syntax)
        + " ("
        + syntax.quoteNames(index.columns())
        + ") DISTRIBUTED BY "
        + index.distribution().clause(syntax::quoteName);
  }

  static String identity(Column.Identity identity) {
    Sequence sequence = identity.sequence();
    StringBuilder options = new StringBuilder();
    if (sequence.order() instanceof BitReversed reversed) {
      options.append("BIT_REVERSED_POSITIVE");
      options.append(
          reversed.skipMax() == 0
              ? ""
              : " SKIP RANGE " + reversed.skipMin() + ", " + reversed.skipMax());
      options.append(
          reversed.firstCounter() == 1 ? "" : " START COUNTER WITH " + reversed.firstCounter());
    } else if (sequence.order() instanceof Ordered ordered) {
      options.append(sequence.colocated() ? "COLOCATED" : "ORDERED");
      options.append(ordered.start() == 1 ? "" : " START WITH " + ordered.start());
      options.append(
          ordered.increment() == 1 || sequence.colocated()
              ? ""
              : " INCREMENT BY " + ordered.increment());
    }
    options.append(sequence.cache() == Sequence.DEFAULT_CACHE ? "" : " CACHE " + sequence.cache());
    return " GENERATED "
        + (identity.always() ? "ALWAYS" : "BY DEFAULT")
        + " AS IDENTITY ("
        + options
        + ")";
  }
}
