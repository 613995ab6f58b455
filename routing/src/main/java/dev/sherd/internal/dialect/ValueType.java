package dev.sherd.internal.dialect;

import dev.sherd.internal.sql.Argument;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/**
 * How one column stores and compares values. Results are in the canonical form of {@link
 * dev.sherd.internal.catalog.KeyTokens}.
 */
public interface ValueType {
  /** What {@link #compared} returns when it cannot tell which stored values are meant. */
  Object UNKNOWN = new Object();

  /** What a column holds, as far as placing rows goes. */
  enum Category {
    INTEGER,
    /** A number that may have a fraction. */
    NUMBER,
    TEXT,
    DATE,
    /** A date with a time of day. */
    TIMESTAMP,
    /** Can be hashed, but not partitioned. */
    OTHER,
    /** Equal values cannot be told by their bytes, so it cannot be a key. */
    UNHASHABLE
  }

  Category category();

  /** Columns of one family compare alike, and give equal values one token. */
  String family();

  /** The value that the column would hold after an assignment of the argument. */
  @Nullable Object stored(Argument argument, Evaluator backend) throws SQLException;

  /** The value that the backend would compare the column's values with, or {@link #UNKNOWN}. */
  @Nullable Object compared(Argument argument, Evaluator backend) throws SQLException;

  /** An argument that compares as the stored value does, where the given one may not. */
  default Argument asStored(Argument argument, Evaluator backend) throws SQLException {
    return argument;
  }

  /** This type with text kept readable, where hashing would use its collation's weights. */
  default ValueType forPartitions() {
    return this;
  }

  /** Whether canonical values sort as the column does, so that a range can prune. */
  default boolean keepsOrder() {
    return true;
  }

  /**
   * Whether a value that {@link dev.sherd.internal.catalog.RangeKeys} puts below a printable one is
   * below it in the column too. Unless the type {@link #keepsOrder}, equal keys may stand for
   * values on either side.
   */
  default boolean splitsInOrder() {
    return keepsOrder();
  }

  /** Whether a text's key starts with the key of any start of it that is printable ASCII. */
  default boolean weighsEachCharacter() {
    return true;
  }

  /** By how many days {@code date(column)} can differ from the day under which a row is filed. */
  default int dateSlack() {
    return 0;
  }
}
