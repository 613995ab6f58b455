package dev.sherd.internal.ddl.table;

import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.ddl.change.DdlContext;
import dev.sherd.internal.ddl.parse.Layout;
import dev.sherd.internal.planner.Planner;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.sql.TokenReader;
import dev.sherd.internal.sql.Tokens;
import java.sql.SQLException;
import java.util.List;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/**
 * CREATE TABLE ... AS, which runs as a CREATE TABLE and an INSERT ... SELECT.
 *
 * @param name as it was typed
 * @param layout Sherd's clauses, which may stand before AS or at the end
 * @param withData false for WITH NO DATA
 */
public record CreateTableAs(
    List<String> nameParts,
    String name,
    boolean ifAbsent,
    boolean temporary,
    List<String> columns,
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
    while (!in.atEnd() && !in.sees("AS") && !in.sees("SELECT")) {
      skipOrCopyLayout(in, layout);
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
    return new CreateTableAs(
        parts,
        name,
        ifAbsent,
        temporary,
        in.sees("(") ? in.nameList() : List.of(),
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
            || (!context.hashesByDefault() && context.rules().forTable(created) == null));
  }

  public boolean hasNothingToDo(DdlContext context) throws SQLException {
    return ifAbsent && ObjectNames.exists(ObjectNames.nameFor(nameParts, context), context);
  }

  /** The CREATE TABLE for columns as the backend describes them. */
  public String create(List<Column> described, Syntax syntax) {
    StringJoiner list =
        new StringJoiner(
            ", ",
            "CREATE " + (temporary ? "TEMPORARY " : "") + "TABLE " + name + " (",
            ")" + layout);
    for (int i = 0; i < described.size(); i++) {
      Column column = described.get(i);
      boolean collated = !column.collation().isEmpty() && !column.collation().equals("default");
      list.add(
          syntax.quoteName(i < columns.size() ? columns.get(i) : column.name())
              + " "
              + column.type()
              + (collated ? " COLLATE " + syntax.quoteName(column.collation()) : "")
              + (column.nullable() ? "" : " NOT NULL"));
    }
    return list.toString();
  }
}
