package dev.sherd.internal.plan;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.catalog.Distribution;
import dev.sherd.internal.catalog.KeyTokens;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.dialect.ValueType;
import dev.sherd.internal.sql.Argument;
import java.nio.ByteBuffer;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One version of a row, as far as Sherd knows it.
 *
 * @param values by column; as they were given, which is not always as they are stored
 */
public record RowImage(Table table, Map<String, Argument> values, PlanContext context) {
  /** The image of a row that was selected with all the table's columns first. */
  public static RowImage of(Table table, Argument[] selected, PlanContext context) {
    Map<String, Argument> values = new HashMap<>();
    for (int i = 0; i < table.columns().size(); i++) {
      values.put(table.columns().get(i).name(), selected[i]);
    }
    return new RowImage(table, values, context);
  }

  public Argument value(String column) {
    return requireNonNull(values.get(column), column);
  }

  public List<Argument> values(List<String> columns) {
    return columns.stream().map(this::value).toList();
  }

  public boolean hasNull(List<String> columns) throws SQLException {
    for (String column : columns) {
      if (key(column) == null) {
        return true;
      }
    }
    return false;
  }

  /** Equal for values that the column calls equal, and for few others. Null for NULL. */
  public @Nullable Object key(String column) throws SQLException {
    ValueType type = context.dialect().valueType(table.column(column));
    if (type.category() != ValueType.Category.UNHASHABLE) {
      return type.stored(value(column), context.services());
    }
    Object raw = raw(value(column));
    return raw instanceof byte[] bytes ? ByteBuffer.wrap(bytes) : raw;
  }

  public List<@Nullable Object> keys(List<String> columns) throws SQLException {
    List<@Nullable Object> keys = new ArrayList<>();
    for (String column : columns) {
      keys.add(key(column));
    }
    return keys;
  }

  /** True only if both rows surely store identical values in these columns. */
  public boolean agreesWith(RowImage other, Collection<String> columns) throws SQLException {
    for (String column : columns) {
      boolean text =
          context.dialect().valueType(table.column(column)).category() == ValueType.Category.TEXT;
      if (!Objects.equals(key(column), other.key(column))
          || (text && !Objects.equals(raw(value(column)), raw(other.value(column))))) {
        return false;
      }
    }
    return true;
  }

  private @Nullable Object raw(Argument argument) {
    if (argument instanceof Argument.Literal literal) {
      String text = context.dialect().syntax().stringValue(literal.text());
      return literal.text().equalsIgnoreCase("NULL") ? null : text == null ? literal : text;
    }
    return argument instanceof Argument.Bound bound
        ? bound.value()
        : ((Argument.Fetched) argument).value();
  }

  /** Values that compare as the stored ones would, which may have been rounded or converted. */
  public List<Argument> comparable(List<String> columns) throws SQLException {
    List<Argument> comparable = new ArrayList<>();
    for (String column : columns) {
      ValueType type = context.dialect().valueType(table.column(column));
      Argument given = value(column);
      Object key = key(column);
      boolean alike =
          key == null
              || type.category() == ValueType.Category.UNHASHABLE
              || key.equals(type.compared(given, context.services()));
      comparable.add(alike ? given : type.asStored(given, context.services()));
    }
    return comparable;
  }

  /** A hash that is equal for values that the columns treat as equal, and the same in every JVM. */
  public long fingerprint(List<String> columns) throws SQLException {
    List<@Nullable Object> parts = new ArrayList<>();
    for (Object key : keys(columns)) {
      parts.add(key == null || key instanceof ByteBuffer ? key : "=" + key);
    }
    return KeyTokens.ofColumns(parts);
  }

  /** As {@link #fingerprint}, but of the exact values, which must have been fetched. */
  public long exactFingerprint(List<String> columns) {
    List<@Nullable Object> parts = new ArrayList<>();
    for (String column : columns) {
      Object raw = raw(value(column));
      parts.add(
          raw instanceof byte[] bytes
              ? ByteBuffer.wrap(bytes)
              : raw == null ? null : raw.getClass().getName() + raw);
    }
    return KeyTokens.ofColumns(parts);
  }

  public RowImage with(Map<String, Argument> changed) {
    Map<String, Argument> all = new HashMap<>(values);
    all.putAll(changed);
    return new RowImage(table, all, context);
  }

  /** The bucket under a hash of some of its columns. */
  public int bucket(Distribution distribution) throws SQLException {
    return distribution.bucketOf(keys(distribution.columns()));
  }

  /** The same values as a row of another table. */
  public RowImage in(Table other) {
    return new RowImage(other, values, context);
  }

  public Placement place() throws SQLException {
    return new RowPlacer(table, context.dialect()).place(values(table.placementColumns()), context);
  }
}
