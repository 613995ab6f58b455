package dev.sherd.internal.ddl.constraint;

import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.dialect.ValueType;

/**
 * Tells whether a column's type can change under the keys and indexes that depend on its values.
 */
public final class ColumnTypes {
  private ColumnTypes() {}

  /**
   * Whether the change keeps every value and its hash. A narrower type may truncate one without an
   * error.
   */
  public static boolean keepsValues(Column before, Column after, Dialect dialect) {

    ValueType type = dialect.valueType(after);
    boolean same =
        before.type().equals(after.type()) && before.collation().equals(after.collation());
    boolean widened =
        type.family().equals(dialect.valueType(before).family())
            && (type.category() == ValueType.Category.INTEGER
                || type.category() == ValueType.Category.TEXT);
    return before.computed() == after.computed()
        && (same || (widened && length(after, dialect) >= length(before, dialect)));
  }

  private static long length(Column column, Dialect dialect) {
    String digits = column.type().replaceAll("\\D", "");
    boolean text = dialect.valueType(column).category() == ValueType.Category.TEXT;
    if (!text) {
      return dialect.positiveBits(column.type());
    }
    return digits.isEmpty() ? Long.MAX_VALUE : Long.parseLong(digits);
  }
}
