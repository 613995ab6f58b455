package dev.sherd.internal.golden;

import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.Index;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.dialect.AnyDialect;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.sql.TokenReader;
import dev.sherd.internal.sql.Tokens;
import dev.sherd.internal.syntax.Parser;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** One table of a {@link FakeShard}, kept as the texts that declare it. */
final class FakeTable {
  private static final Set<String> CONSTRAINT_STARTS =
      Set.of("CONSTRAINT", "PRIMARY", "UNIQUE", "KEY", "INDEX", "FOREIGN", "CHECK", "EXCLUDE");
  private static final Set<String> AFTER_TYPE =
      Set.of(
          "CONSTRAINT",
          "PRIMARY",
          "NOT",
          "NULL",
          "UNIQUE",
          "CHECK",
          "DEFAULT",
          "COLLATE",
          "REFERENCES",
          "GENERATED",
          "AUTO_INCREMENT",
          "COMMENT",
          "ON",
          "USING");

  private final AnyDialect backend;
  private final Syntax syntax;

  /** Its columns and constraints. */
  private final List<String> elements;

  private final Map<String, CreatedIndex> indexes;

  /**
   * An index from CREATE INDEX.
   *
   * @param parts the text after the table's name
   */
  record CreatedIndex(boolean unique, String parts) {}

  FakeTable(AnyDialect backend) {
    this(backend, List.of(), Map.of());
  }

  private FakeTable(AnyDialect backend, List<String> elements, Map<String, CreatedIndex> indexes) {
    this.backend = backend;
    this.syntax = backend.syntax();
    this.elements = new ArrayList<>(elements);
    this.indexes = new LinkedHashMap<>(indexes);
  }

  FakeTable copy() {
    return new FakeTable(backend, elements, indexes);
  }

  /** Reads one column or constraint. */
  void add(TokenReader in) throws SQLException {
    elements.add(element(in));
  }

  void addIndex(String name, CreatedIndex index) {
    indexes.put(name, index);
  }

  /** Drops the column, constraint or index of this name. */
  void drop(String name) throws SQLException {
    indexes.remove(name);
    int position = positionOf(name);
    if (position >= 0) {
      elements.remove(position);
    }
  }

  /** Applies one action of an ALTER TABLE, if it changes what the backend would report. */
  void alter(TokenReader in) throws SQLException {
    if (in.accept("ADD")) {
      in.accept("COLUMN");
      add(in);
    } else if (in.accept("DROP")) {
      in.acceptAny("COLUMN", "CONSTRAINT", "INDEX", "FOREIGN");
      in.accept("KEY");
      drop(in.name());
    } else if (in.accept("RENAME", "COLUMN")) {
      String old = in.name();
      in.expect("TO");
      String renamed = in.name();
      UnaryOperator<String> rename = text -> text.replaceAll("\\b" + old + "\\b", renamed);
      elements.replaceAll(rename);
      indexes.replaceAll(
          (name, index) -> new CreatedIndex(index.unique, rename.apply(index.parts)));
    } else if (in.accept("MODIFY")) {
      elements.set(positionOf(in.tokens().name(in.position())), element(in));
    } else if (in.accept("ALTER", "COLUMN") && in.peek(1).is("TYPE")) {
      int position = positionOf(in.name());
      in.next();
      String type = type(in);
      TokenReader old = read(elements.get(position));
      old.next();
      elements.set(position, elements.get(position).replace(" " + type(old), " " + type));
    }
    in.skipElement();
  }

  void renameParent(ObjectName from, ObjectName to) {
    elements.replaceAll(
        text ->
            text.replaceAll(
                "REFERENCES (\\S+\\.)?\\W?" + from.name() + "[\"`]?(?= )",
                "REFERENCES " + to.quoted(syntax)));
  }

  /** As SHOW CREATE TABLE or the backend's catalog would give it. */
  List<String> definition(ObjectName name) {
    List<String> listed = new ArrayList<>(elements);
    List<String> statements = new ArrayList<>();
    indexes.forEach(
        (index, created) -> {
          String unique = created.unique ? "UNIQUE " : "";
          if (backend.isMySql()) {
            listed.add(unique + "KEY " + syntax.quoteName(index) + " " + created.parts);
          } else {
            statements.add(
                "CREATE "
                    + unique
                    + "INDEX "
                    + syntax.quoteName(index)
                    + " ON "
                    + name.quoted(syntax)
                    + " "
                    + created.parts);
          }
        });
    statements.add(
        0, "CREATE TABLE " + name.quoted(syntax) + " (" + String.join(", ", listed) + ")");
    return statements;
  }

  Table describe(ObjectName name) throws SQLException {
    List<Column> columns = new ArrayList<>();
    List<Index> keys = new ArrayList<>();
    for (String element : elements) {
      TokenReader in = read(element);
      List<String> own = List.of();
      if (!in.seesAny(CONSTRAINT_STARTS)) {
        columns.add(column(read(element)));
        own = List.of(in.name());
      }
      addKeys(in, name, own, keys);
    }
    for (Map.Entry<String, CreatedIndex> index : indexes.entrySet()) {
      CreatedIndex created = index.getValue();
      keys.add(
          new Index(
              index.getKey(),
              created.unique ? Index.Kind.UNIQUE : Index.Kind.PLAIN,
              plainColumns(read(created.parts)),
              !created.parts.matches(".*(WHERE|\\(.*\\().*")));
    }
    return Table.unlisted(name, columns, keys);
  }

  /** The columns that the backend counts up by itself. */
  List<String> counters() throws SQLException {
    List<String> names = new ArrayList<>();
    for (String element : elements) {
      if (element.matches(".*(AUTO_?INCREMENT|IDENTITY).*")) {
        names.add(read(element).name());
      }
    }
    return names;
  }

  private Column column(TokenReader in) throws SQLException {
    String name = in.name();
    String type = type(in);
    String collation =
        !type.matches("varchar.*|text")
            ? ""
            : backend.isMySql() ? "utf8mb4_bin" : backend == AnyDialect.POSTGRESQL ? "default" : "";
    String value = null;
    boolean nullable = true;
    boolean computed = false;
    while (!in.atEnd()) {
      if (in.accept("COLLATE")) {
        collation = in.name();
      } else if (in.accept("DEFAULT") && !in.sees("AS")) {
        int start = in.position();
        Parser.skipOperand(in);
        value = in.tokens().text(in.since(start));
      } else {
        nullable &= !in.sees("NOT", "NULL") && !in.sees("PRIMARY");
        computed |= in.sees("AS", "(");
        in.skip();
      }
    }
    return new Column(name, type, collation, nullable, value, computed, false, null, null);
  }

  private void addKeys(TokenReader in, ObjectName table, List<String> ownColumn, List<Index> keys)
      throws SQLException {
    String given = null;
    while (!in.atEnd()) {
      boolean primary = in.sees("PRIMARY");
      boolean unique = in.sees("UNIQUE");
      if (in.accept("CONSTRAINT")) {
        given = in.name();
      } else if (primary || unique || (in.position() == 0 && in.sees("KEY"))) {
        in.next();
        in.accept("KEY");
        given = ownColumn.isEmpty() && !in.sees("(") ? in.name() : given;
        List<String> columns = ownColumn.isEmpty() ? plainColumns(in) : ownColumn;
        keys.add(
            new Index(
                keyName(given, primary, table, columns),
                primary ? Index.Kind.PRIMARY : unique ? Index.Kind.UNIQUE : Index.Kind.PLAIN,
                columns));
      } else {
        in.skip();
      }
    }
  }

  private String keyName(
      @Nullable String given, boolean primary, ObjectName table, List<String> columns) {
    if (backend.isMySql()) {
      return primary ? "PRIMARY" : given != null ? given : columns.get(0);
    }
    if (backend == AnyDialect.SQLITE) {
      return "";
    }
    return given != null
        ? given
        : table + (primary ? "_pkey" : "_" + String.join("_", columns) + "_key");
  }

  private static List<String> plainColumns(TokenReader in) throws SQLException {
    List<String> columns = new ArrayList<>();
    in.expect("(");
    do {
      if (!in.peek(1).is("(")) {
        columns.add(in.name());
      }
      in.skipElement();
    } while (in.accept(","));
    return columns;
  }

  private int positionOf(String name) throws SQLException {
    for (int i = 0; i < elements.size(); i++) {
      TokenReader in = read(elements.get(i));
      in.acceptAny("CONSTRAINT", "KEY");
      if (in.name().equals(name)) {
        return i;
      }
    }
    return -1;
  }

  private static String type(TokenReader in) throws SQLException {
    int start = in.position();
    while (!in.atEnd() && !in.sees(",") && !in.seesAny(AFTER_TYPE)) {
      in.skip();
    }
    return in.tokens().text(in.since(start));
  }

  private static String element(TokenReader in) throws SQLException {
    int start = in.position();
    in.skipElement();
    return in.tokens().text(in.since(start));
  }

  private TokenReader read(String text) throws SQLException {
    return new TokenReader(Tokens.of(text, syntax));
  }
}
