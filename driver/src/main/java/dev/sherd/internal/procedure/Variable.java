package dev.sherd.internal.procedure;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.backend.Values;
import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Syntax;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A variable, a parameter, a row, or one of a row's fields. */
final class Variable {
  /** Its name and type. The type is empty for a record that takes any row. */
  final Column declared;

  Argument.Fetched value;

  /** Null unless it is a row. */
  private @Nullable List<Variable> fields;

  /** Whether it is a row that is NULL as a whole, as OLD is for an INSERT. */
  boolean absent;

  boolean assigned;
  boolean required;

  Variable(Column declared, Argument.Fetched value) {
    this.declared = declared;
    this.value = value;
  }

  /** A row whose fields are NULL. */
  static Variable row(String name, String type, List<Column> columns, Values values) {
    Variable row = new Variable(Column.of(name, type, ""), values.made(null, type));
    row.fields =
        columns.stream()
            .map(column -> new Variable(column, values.made(null, column.type())))
            .toList();
    row.absent = true;
    return row;
  }

  boolean isRow() {
    return fields != null;
  }

  List<Variable> fields() {
    return requireNonNull(fields);
  }

  @Nullable Variable field(String name, Syntax syntax) {
    String key = syntax.columnKey(name);
    return fields().stream()
        .filter(each -> syntax.columnKey(each.declared.name()).equals(key))
        .findFirst()
        .orElse(null);
  }

  void set(Argument.Fetched given) throws SQLException {
    if (required && given.value() == null) {
      throw SqlState.exception(
          "The variable " + declared.name() + " is declared NOT NULL.", "22004", 0, null);
    }
    value = given;
    assigned = true;
  }

  /** Makes a record take these columns. */
  void become(List<Column> columns, List<Argument.Fetched> values) {
    fields =
        IntStream.range(0, columns.size())
            .mapToObj(i -> new Variable(columns.get(i), values.get(i)))
            .toList();
    absent = false;
  }

  /** Its value, or those of its fields. */
  List<Argument.Fetched> values() {
    return isRow() ? fields().stream().map(each -> each.value).toList() : List.of(value);
  }

  /** A row of a named type as one value, in PostgreSQL's text for it. */
  Argument.Fetched whole() {
    String text =
        values().stream()
            .map(each -> each.value() == null ? "" : quoted(each.value()))
            .collect(Collectors.joining(",", "(", ")"));
    return new Argument.Fetched(absent ? null : text, declared.type());
  }

  /** As an element of an array or a row. */
  static String quoted(Object value) {
    return '"' + value.toString().replace("\\", "\\\\").replace("\"", "\\\"") + '"';
  }
}
