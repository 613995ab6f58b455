package dev.sherd.internal.job.transfer;

import static java.util.stream.Collectors.joining;

import dev.sherd.internal.catalog.KeyTokens;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.job.Checksum;
import dev.sherd.internal.sql.Syntax;
import java.nio.ByteBuffer;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The table that rows are imported into, reached as an application would reach it. */
final class ImportTarget {
  private final Connection connection;
  private final Syntax syntax;
  private final String name;
  private final List<Field> fields;
  private final String selected;
  private final List<Integer> key;
  private final boolean overrides;

  ImportTarget(Connection connection, Dialect dialect, Table table, List<Field> fields) {
    this.connection = connection;
    this.syntax = dialect.syntax();
    this.name = table.name().quoted(syntax);
    this.fields = fields;
    this.selected =
        fields.stream()
            .map(field -> dialect.lossless(field.column, syntax.quoteName(field.column.name())))
            .collect(joining(", "));
    List<String> names = fields.stream().map(field -> field.column.name()).toList();
    this.key =
        names.containsAll(table.primaryKey())
            ? table.primaryKey().stream().map(names::indexOf).toList()
            : List.of();
    this.overrides =
        dialect.ddl().acceptsIdentity("GENERATED", "")
            || table.columns().stream().anyMatch(column -> column.identity() != null);
  }

  /** Whether the imported columns tell rows apart. */
  boolean hasKey() {
    return !key.isEmpty();
  }

  List<@Nullable Object> readGiven(ResultSet row) throws SQLException {
    List<@Nullable Object> values = new ArrayList<>();
    for (Field field : fields) {
      values.add(field.readGiven(row));
    }
    return values;
  }

  private List<@Nullable Object> readStored(ResultSet row) throws SQLException {
    List<@Nullable Object> values = new ArrayList<>();
    for (Field field : fields) {
      values.add(field.readStored(row));
    }
    return values;
  }

  List<@Nullable Object> keyOf(List<@Nullable Object> row) {
    return key.stream().<@Nullable Object>map(i -> fields.get(i).comparable(row.get(i))).toList();
  }

  /** The first column in which two rows differ; null if there is none. */
  @Nullable String difference(List<@Nullable Object> row, List<@Nullable Object> other) {
    for (int i = 0; i < row.size(); i++) {
      Field field = fields.get(i);
      if (!Objects.equals(field.comparable(row.get(i)), field.comparable(other.get(i)))) {
        return field.column.name();
      }
    }
    return null;
  }

  private String columns() {
    return syntax.quoteNames(fields.stream().map(field -> field.column.name()).toList());
  }

  private String assignments(List<Integer> columns, String separator) {
    return columns.stream()
        .map(i -> syntax.quoteName(fields.get(i).column.name()) + " = ?")
        .collect(joining(separator));
  }

  private List<Integer> all() {
    return IntStream.range(0, fields.size()).boxed().toList();
  }

  /** The stored rows that have the keys of these, by their keys. */
  Map<List<@Nullable Object>, List<@Nullable Object>> find(List<List<@Nullable Object>> rows)
      throws SQLException {
    String where =
        key.size() == 1
            ? syntax.quoteName(fields.get(key.get(0)).column.name())
                + " IN ("
                + markers(rows.size())
                + ")"
            : String.join(
                " OR ", Collections.nCopies(rows.size(), "(" + assignments(key, " AND ") + ")"));
    Map<List<@Nullable Object>, List<@Nullable Object>> byKey = new HashMap<>();
    try (PreparedStatement query =
        connection.prepareStatement("SELECT " + selected + " FROM " + name + " WHERE " + where)) {
      for (int i = 0; i < rows.size(); i++) {
        bind(query, i * key.size(), key, rows.get(i));
      }
      try (ResultSet stored = query.executeQuery()) {
        while (stored.next()) {
          List<@Nullable Object> row = readStored(stored);
          byKey.put(keyOf(row), row);
        }
      }
    }
    return byKey;
  }

  Checksum checksum() throws SQLException {
    Checksum sum = new Checksum();
    try (Statement query = connection.createStatement()) {
      query.setFetchSize(Importer.CHUNK_ROWS);
      try (ResultSet stored = query.executeQuery("SELECT " + selected + " FROM " + name)) {
        while (stored.next()) {
          sum.add(hash(readStored(stored)));
        }
      }
    }
    return sum;
  }

  long hash(List<@Nullable Object> row) {
    List<Object> parts = new ArrayList<>();
    for (int i = 0; i < row.size(); i++) {
      Object value = fields.get(i).comparable(row.get(i));
      parts.add(value == null ? "" : value instanceof ByteBuffer ? value : "=" + value);
    }
    return KeyTokens.ofColumns(parts);
  }

  void insert(List<List<@Nullable Object>> rows) throws SQLException {
    String into = name + " (" + columns() + ") " + (overrides ? "OVERRIDING SYSTEM VALUE " : "");
    write("INSERT INTO " + into + "VALUES (" + markers(fields.size()) + ")", all(), rows);
  }

  private static String markers(int count) {
    return String.join(", ", Collections.nCopies(count, "?"));
  }

  void update(List<List<@Nullable Object>> rows) throws SQLException {
    List<Integer> others = all().stream().filter(i -> !key.contains(i)).toList();
    String set = " SET " + assignments(others, ", ") + " WHERE " + assignments(key, " AND ");
    write("UPDATE " + name + set, Stream.concat(others.stream(), key.stream()).toList(), rows);
  }

  private void write(String sql, List<Integer> columns, List<List<@Nullable Object>> rows)
      throws SQLException {
    if (rows.isEmpty()) {
      return;
    }
    try (PreparedStatement statement = connection.prepareStatement(sql)) {
      for (List<@Nullable Object> row : rows) {
        bind(statement, 0, columns, row);
        statement.addBatch();
      }
      statement.executeBatch();
    }
  }

  private void bind(
      PreparedStatement statement, int before, List<Integer> columns, List<@Nullable Object> row)
      throws SQLException {
    for (int i = 0; i < columns.size(); i++) {
      fields.get(columns.get(i)).bind(statement, before + i + 1, row.get(columns.get(i)));
    }
  }
}
