package dev.sherd.internal.golden;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.analysis.Describer;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.dialect.AnyDialect;
import dev.sherd.internal.dialect.FunctionKind;
import dev.sherd.internal.sql.TokenReader;
import dev.sherd.internal.sql.Tokens;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The schema of shard 0, with no database behind it. It follows the DDL that the golden files use
 * far enough to describe the result, and never rejects a statement.
 */
final class FakeShard implements Describer {
  private final AnyDialect backend;
  private final Map<ObjectName, FakeTable> tables = new LinkedHashMap<>();

  /** The text of each view and trigger, by a description such as "The view v". */
  private final Map<String, String> storedCode = new LinkedHashMap<>();

  FakeShard(AnyDialect backend) {
    this.backend = backend;
  }

  FakeShard copy() {
    FakeShard copy = new FakeShard(backend);
    tables.forEach((name, table) -> copy.tables.put(name, table.copy()));
    copy.storedCode.putAll(storedCode);
    return copy;
  }

  String defaultSchema() {
    return backend == AnyDialect.POSTGRESQL ? "public" : "";
  }

  void run(String sql) throws SQLException {
    TokenReader in = new TokenReader(Tokens.of(sql, backend.syntax()));
    if (in.accept("CREATE", "TABLE")) {
      createTable(in);
    } else if (in.accept("ALTER", "TABLE")) {
      alterTable(in);
    } else if (in.accept("DROP", "TABLE") || in.accept("DROP", "VIEW")) {
      in.accept("IF", "EXISTS");
      do {
        ObjectName name = name(in);
        tables.remove(name);
        storedCode.remove("The view " + name);
      } while (in.accept(","));
    } else if (in.accept("CREATE", "INDEX") || in.accept("CREATE", "UNIQUE", "INDEX")) {
      boolean unique = in.peek(-2).is("UNIQUE");
      String index = in.name();
      in.expect("ON");
      table(name(in))
          .addIndex(index, new FakeTable.CreatedIndex(unique, sql.substring(in.peek().start())));
    } else if (in.accept("DROP", "INDEX")) {
      String index = name(in).name();
      for (FakeTable table : tables.values()) {
        table.drop(index);
      }
    } else if (in.accept("CREATE", "VIEW")) {
      ObjectName name = name(in);
      Matcher columns = Pattern.compile("AS SELECT (\\w+(, \\w+)*) FROM").matcher(sql);
      tables.put(name, new FakeTable(backend));
      if (columns.find()) {
        tables.remove(name);
        run(
            "CREATE TABLE "
                + name.name()
                + " ("
                + columns.group(1).replace(",", " int,")
                + " int)");
      }
      storedCode.put("The view " + name, sql);
    } else if (in.accept("CREATE", "TRIGGER")) {
      storedCode.put("The trigger " + in.name(), sql);
    }
  }

  private void createTable(TokenReader in) throws SQLException {
    in.accept("IF", "NOT", "EXISTS");
    ObjectName name = name(in);
    FakeTable table = new FakeTable(backend);
    if (in.accept("LIKE") || in.accept("(", "LIKE")) {
      table = table(name(in)).copy();
    } else if (in.accept("(")) {
      do {
        table.add(in);
      } while (in.accept(","));
    }
    tables.put(name, table);
  }

  private void alterTable(TokenReader in) throws SQLException {
    ObjectName name = name(in);
    if (in.accept("RENAME", "TO")) {
      ObjectName renamed = name.sibling(in.name());
      tables.put(renamed, requireNonNull(tables.remove(name), name.name()));
      tables.values().forEach(table -> table.renameParent(name, renamed));
    } else {
      do {
        table(name).alter(in);
      } while (in.accept(","));
    }
  }

  private ObjectName name(TokenReader in) throws SQLException {
    List<String> parts = in.qualifiedName();
    return new ObjectName(
        parts.size() > 1 ? parts.get(0) : defaultSchema(), parts.get(parts.size() - 1));
  }

  FakeTable table(ObjectName name) {
    return requireNonNull(tables.get(name), name.name());
  }

  Map<String, String> storedCode() {
    return storedCode;
  }

  /** The tables whose foreign keys refer to this one. */
  List<ObjectName> children(ObjectName parent) {
    return tables.keySet().stream()
        .filter(
            name ->
                table(name)
                    .definition(name)
                    .get(0)
                    .matches(".*REFERENCES (\\S+\\.)?\\W?" + parent + "\\b.*"))
        .toList();
  }

  @Override
  public @Nullable Table describe(ObjectName name) throws SQLException {
    return tables.containsKey(name) ? table(name).describe(name) : null;
  }

  @Override
  public FunctionKind functionKind(String name) {
    return FunctionKind.UNKNOWN;
  }

  @Override
  public ViewCheck viewCheck(ObjectName view) {
    return ViewCheck.NONE;
  }
}
