package dev.sherd.internal.ddl.table;

import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.ddl.change.DdlContext;
import dev.sherd.internal.ddl.parse.Constraint;
import dev.sherd.internal.ddl.parse.Layout;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.planner.Planner;
import dev.sherd.internal.sql.Span;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.sql.TokenReader;
import dev.sherd.internal.sql.Tokens;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * CREATE TABLE ... AS, which runs as a CREATE TABLE and an INSERT ... SELECT.
 *
 * @param name as it was typed
 * @param declared the columns and keys that MariaDB and MySQL let it define as well
 * @param options the backend's own
 * @param layout Sherd's clauses, which may stand before AS or at the end
 * @param withData false for WITH NO DATA
 */
public record CreateTableAs(
    List<String> nameParts,
    String name,
    boolean ifAbsent,
    boolean temporary,
    List<String> columns,
    String declared,
    String options,
    String layout,
    String query,
    boolean withData) {

  /** Null for any other statement. */
  public static @Nullable CreateTableAs read(Tokens tokens) throws SQLException {
    TokenReader in = new TokenReader(tokens);
    boolean temporary = in.accept("CREATE") && in.acceptAny("TEMP", "TEMPORARY");
    if (!tokens.get(0).is("CREATE") || !in.accept("TABLE")) {
      return null;
    }
    boolean ifAbsent = in.accept("IF", "NOT", "EXISTS");
    int nameStart = in.position();
    List<String> parts = in.qualifiedName();
    String name = tokens.text(in.since(nameStart));
    int listStart = in.position();
    StringBuilder layout = new StringBuilder();
    StringBuilder options = new StringBuilder();
    if (in.sees("(") && !in.peek(1).is("SELECT")) {
      in.skip();
    }
    Span list = in.since(listStart);
    while (!in.atEnd() && !in.sees("AS") && !in.sees("SELECT") && !in.sees("(", "SELECT")) {
      int start = in.position();
      boolean own = Layout.startsAt(in);
      skipOrCopyLayout(in, layout);
      options.append(own ? "" : " " + tokens.text(in.since(start)));
    }
    if (in.atEnd()) {
      return null;
    }
    in.accept("AS");
    int queryStart = in.position();
    while (!in.atEnd()
        && !in.sees("DISTRIBUTED", "BY")
        && !in.sees("PARTITION", "BY", "VALUE")
        && !in.sees("WITH", "DATA")
        && !in.sees("WITH", "NO", "DATA")) {
      in.skip();
    }
    String query = tokens.text(in.since(queryStart));
    boolean withData = true;
    while (!in.atEnd()) {
      withData &= !in.sees("NO", "DATA");
      skipOrCopyLayout(in, layout);
    }
    in.moveTo(listStart);
    boolean defines = !list.isEmpty() && tokens.syntax().has(Syntax.Feature.VARIABLES);
    return new CreateTableAs(
        parts,
        name,
        ifAbsent,
        temporary,
        list.isEmpty() || defines ? List.of() : in.nameList(),
        defines ? tokens.text(new Span(list.from() + 1, list.to() - 1)) : "",
        options.toString(),
        layout.toString(),
        query,
        withData);
  }

  private static void skipOrCopyLayout(TokenReader in, StringBuilder layout) throws SQLException {
    int start = in.position();
    Layout read = Layout.NONE;
    while (Layout.startsAt(in)) {
      read = read.read(in);
    }
    layout.append(' ').append(in.tokens().text(in.since(start)));
    if (read.isEmpty()) {
      in.skip();
    }
  }

  /** Whether shard 0 can run the statement as it is. */
  public boolean isPlain(DdlContext context) throws SQLException {
    ObjectName created = context.namespace().forCreation(nameParts);
    return layout.isBlank()
        && Planner.listedName(context.namespace().lex(query), context.namespace()) == null
        && (temporary
            || created == null
            || (!context.hashesByDefault() && !context.rules().mayCover(created)));
  }

  public boolean hasNothingToDo(DdlContext context) throws SQLException {
    return ifAbsent && ObjectNames.exists(ObjectNames.nameFor(nameParts, context), context);
  }

  /** The CREATE TABLE for columns as the backend describes them. */
  public String create(List<Column> described, Dialect dialect) throws SQLException {
    Syntax syntax = dialect.syntax();
    if (columns.size() > described.size()) {
      throw SqlState.SYNTAX.error("More columns are named than the query has.");
    }
    if (options.matches("(?is).*\\b(IGNORE|REPLACE)\\b.*")) {
      throw SqlState.REFUSED.error(
          "CREATE TABLE cannot skip or replace rows here. Create it, and then use INSERT IGNORE or REPLACE.");
    }
    Map<String, String> own = new LinkedHashMap<>();
    List<String> keys = new ArrayList<>();
    TokenReader in = new TokenReader(Tokens.of(declared, syntax));
    while (!in.atEnd()) {
      int start = in.position();
      boolean key = Constraint.startsAt(in, dialect);
      in.skipElement();
      String text = in.tokens().text(in.since(start));
      if (key) {
        keys.add(text);
      } else {
        own.put(syntax.columnKey(in.tokens().name(start)), text);
      }
      in.accept(",");
    }
    List<String> selected = new ArrayList<>();
    for (int i = 0; i < described.size(); i++) {
      Column column = described.get(i);
      String given = own.remove(syntax.columnKey(column.name()));
      boolean collated = !column.collation().isEmpty() && !column.collation().equals("default");
      selected.add(
          given != null
              ? given
              : syntax.quoteName(nameOf(i, described))
                  + " "
                  + column.type()
                  + (collated ? " COLLATE " + syntax.quoteName(column.collation()) : "")
                  + (column.nullable() ? "" : " NOT NULL")
                  + (column.defaultSql() == null ? "" : " DEFAULT " + column.defaultSql()));
    }
    return Stream.of(own.values(), selected, keys)
        .flatMap(Collection::stream)
        .collect(
            Collectors.joining(
                ", ",
                "CREATE " + (temporary ? "TEMPORARY " : "") + "TABLE " + name + " (",
                ")" + options + layout));
  }

  public String insert(List<Column> described, Syntax syntax) {
    List<String> names =
        IntStream.range(0, described.size()).mapToObj(i -> nameOf(i, described)).toList();
    return "INSERT INTO " + name + " (" + syntax.quoteNames(names) + ") " + query;
  }

  private String nameOf(int column, List<Column> described) {
    return column < columns.size() ? columns.get(column) : described.get(column).name();
  }
}
