package dev.sherd.internal.backend.mysql;

import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.backend.Setting;
import dev.sherd.internal.backend.Storage;
import dev.sherd.internal.backend.TableCloner;
import dev.sherd.internal.backend.Undo;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.ddl.change.TableFacts;
import dev.sherd.internal.sql.Syntax;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The part of MariaDB and MySQL in moving tables. */
record MySqlTableCloner(Storage storage, Syntax syntax) implements TableCloner {
  private static final Pattern NEXT_KEY =
      Pattern.compile("\\n\\) ENGINE=\\w+ AUTO_INCREMENT=(\\d{1,18}) ");

  @Override
  public TableFacts facts(Connection connection, ObjectName table) throws SQLException {
    String name = table.name();
    String definition = String.join("", storage.definition(connection, table));
    List<String> attachments = new ArrayList<>();
    if (!definition.contains("\n) ENGINE=InnoDB")) {
      attachments.add("it is not an InnoDB table");
    }
    attachments.addAll(
        Jdbc.list(
            connection,
            row -> "a table in " + row.getString(1) + " refers to it",
            "SELECT constraint_schema FROM information_schema.referential_constraints WHERE unique_constraint_schema = DATABASE() AND constraint_schema <> DATABASE() AND referenced_table_name = ?",
            name));
    Matcher next = NEXT_KEY.matcher(definition);
    TableFacts.NativeKeys counter =
        new TableFacts.NativeKeys(
            1, 1, next.find() ? (Long) (Long.parseLong(next.group(1)) - 1) : null);
    String key =
        Jdbc.first(
            connection,
            row -> row.getString(1),
            "SELECT column_name FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name = ? AND extra LIKE '%auto_increment%'",
            name);
    return new TableFacts(
        attachments,
        Jdbc.list(
            connection,
            row -> new ObjectName("", row.getString(1)),
            "SELECT DISTINCT table_name FROM information_schema.referential_constraints WHERE constraint_schema = DATABASE() AND unique_constraint_schema = DATABASE() AND referenced_table_name = ?",
            name),
        key == null ? Map.of() : Map.of(key, counter));
  }

  @Override
  public List<String> sharedObjects(Connection connection) throws SQLException {
    List<String> statements = new ArrayList<>();
    for (String name :
        Jdbc.list(
            connection,
            row -> row.getString(1),
            "SELECT routine_name FROM information_schema.routines WHERE routine_schema = DATABASE() AND routine_type = 'FUNCTION' AND routine_definition IS NOT NULL")) {
      Jdbc.forEach(
          connection,
          "SHOW CREATE FUNCTION " + syntax.quoteName(name),
          row ->
              statements.add(String.valueOf(row.getString(3)).replaceFirst("DEFINER=\\S+ ", "")));
    }
    return statements;
  }

  @Override
  public Undo withoutForeignKeys(Connection connection) throws SQLException {
    List<String> around = storage.withoutForeignKeyChecks(List.of());
    Jdbc.execute(connection, around.get(0));
    return () -> Jdbc.execute(connection, around.get(1));
  }

  /** In a zone with clock changes, a TIMESTAMP that is read and written again could shift. */
  @Override
  public List<Setting> copySettings() {
    return List.of(
        Setting.ofSql("copying", "SET time_zone = '+00:00'"), MySqlLoader.IRREGULAR_DATES);
  }

  @Override
  public void analyze(Connection connection, String quotedName) throws SQLException {
    Jdbc.execute(connection, "ANALYZE TABLE " + quotedName);
  }
}
