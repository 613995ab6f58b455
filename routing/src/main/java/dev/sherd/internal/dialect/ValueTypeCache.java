package dev.sherd.internal.dialect;

import dev.sherd.internal.catalog.Column;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;

/**
 * Keeps columns' types, which are asked for with each value and slow to read from their names.
 * Thread-safe.
 */
public final class ValueTypeCache {
  private static final int MOST_COLUMNS = 20_000;

  private final Map<Column, ValueType> types = new ConcurrentHashMap<>();
  private final Function<Column, ValueType> reader;

  public ValueTypeCache(Function<Column, ValueType> reader) {
    this.reader = reader;
  }

  public ValueType of(Column column) {
    ValueType type = types.get(column);
    if (type == null) {
      if (types.size() >= MOST_COLUMNS) {
        types.clear();
      }
      type = reader.apply(column);
      types.put(column, type);
    }
    return type;
  }
}
