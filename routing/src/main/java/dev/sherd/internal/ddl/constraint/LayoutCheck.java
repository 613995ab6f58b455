package dev.sherd.internal.ddl.constraint;

import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.Distribution;
import dev.sherd.internal.catalog.Partitioning;
import dev.sherd.internal.catalog.RangeKeys;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.ddl.change.DdlContext;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.dialect.ValueType;
import dev.sherd.internal.dialect.ValueType.Category;
import dev.sherd.internal.partition.Grain;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.keygen.BitReversed;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Checks that a new table's columns can place its rows, now that the backend has told their types.
 */
public final class LayoutCheck {
  private LayoutCheck() {}

  public static void requireNoLargeObject(Table table, DdlContext context) throws SQLException {
    for (Column column : table.columns()) {
      if (!table.single() && context.ddl().isLargeObject(column.type())) {
        throw SqlState.REFUSED.error(
            "The oid column "
                + column.name()
                + " points at large objects, which would not follow the rows of "
                + table.name()
                + " to other shards. Use bytea or text, or make the table SINGLE.");
      }
    }
  }

  /** Returns the table with the stored names of its placement columns. */
  public static Table resolve(Table table, DdlContext context) throws SQLException {
    requireNoLargeObject(table, context);
    Partitioning partitioning = table.partitioning();
    return table.withLayout(
        resolve(table, table.distribution(), context),
        partitioning == null ? null : resolve(table, partitioning, context));
  }

  /** A distribution of the table's rows or of an index's entries. */
  static Distribution resolve(Table table, Distribution distribution, DdlContext context)
      throws SQLException {
    boolean ranged = distribution.kind() == Distribution.Kind.RANGE;
    List<String> key = new ArrayList<>();
    for (String name : distribution.columns()) {
      Column column = column(table, name, "distribution key");
      Category category = category(column, context);
      if (key.contains(column.name())) {
        throw SqlState.BAD_DEFINITION.error(
            "The distribution key of " + table.name() + " lists " + name + " twice.");
      }
      if (category == Category.UNHASHABLE) {
        throw SqlState.REFUSED.error(
            "The column "
                + describe(column)
                + " cannot be the distribution key of "
                + table.name()
                + ", since values that are equal there may hash apart. Use another column, or an"
                + " exact type and a binary collation.");
      }
      if (!ranged && (category == Category.DATE || category == Category.TIMESTAMP)) {
        context.warn(
            "The distribution key "
                + name
                + " of "
                + table.name()
                + " is a date or time, which invites skew: rows of one moment share a shard. Hash"
                + " an id, and partition by the date.");
      }
      key.add(column.name());
    }
    return ranged
        ? ranges(table, table.column(key.get(0)), distribution, context)
        : distribution.on(key);
  }

  private static Distribution ranges(
      Table table, Column column, Distribution given, DdlContext context) throws SQLException {
    ValueType type = context.dialect().valueType(column);
    if (!type.splitsInOrder() && !type.family().startsWith("uuid")) {
      throw SqlState.REFUSED.error(
          "The column "
              + describe(column)
              + " cannot be a range key of "
              + table.name()
              + ", since only the backend knows its order. Use a varchar with a binary collation, such as \"C\", or HASH.");
    }
    // Range n lies on shard n, so only the shards before the first gap in the numbers count.
    int shards =
        (int) IntStream.iterate(0, context.catalog().ring()::has, shard -> shard + 1).count();
    if (given.splits().size() >= shards) {
      throw SqlState.BAD_DEFINITION.error(
          "SPLIT AT makes "
              + (given.splits().size() + 1)
              + " ranges of "
              + table.name()
              + ", but the cluster has "
              + shards
              + " shards. Give at most "
              + (shards - 1)
              + " values.");
    }
    List<Distribution.Split> splits = new ArrayList<>();
    for (Distribution.Split split : given.splits()) {
      Object key = type.stored(new Argument.Literal(split.literal()), context.evaluator());
      if (key == null
          || (type.category() == Category.TEXT
              && !type.keepsOrder()
              && split.literal().matches("(?s).*[\\p{Cntrl}\\\\].*"))
          || (!splits.isEmpty()
              && RangeKeys.compare(splits.get(splits.size() - 1).key(), key) >= 0)) {
        throw SqlState.BAD_DEFINITION.error(
            "The values of SPLIT AT for "
                + table.name()
                + " must be printable, and rise. "
                + split.literal()
                + " does not.");
      }
      splits.add(new Distribution.Split(split.literal(), key));
    }
    Column.Identity identity = column.identity();
    if (type.category() == Category.DATE
        || type.category() == Category.TIMESTAMP
        || (identity != null && !(identity.sequence().order() instanceof BitReversed))) {
      context.warn(
          "The range key "
              + column.name()
              + " of "
              + table.name()
              + " rises with time, so one shard will be a hot spot that takes every new row. Use HASH, a bit-reversed identity or a UUID.");
    }
    return new Distribution(Distribution.Kind.RANGE, List.of(column.name()), splits);
  }

  private static Partitioning resolve(Table table, Partitioning partitioning, DdlContext context)
      throws SQLException {
    Column column = column(table, partitioning.column(), "partition column");
    Category category = category(column, context);
    boolean number = category == Category.INTEGER || category == Category.NUMBER;
    boolean dynamic = context.has(Dialect.Trait.DYNAMIC_TYPES) && category != Category.UNHASHABLE;
    String needs =
        switch (partitioning.form()) {
          case COLUMN ->
              number || category == Category.TEXT || category == Category.DATE
                  ? null
                  : "an integer, text or date column. For a timestamp use VALUE(DATE_FORMAT(column,"
                      + " '%Y%m%d'))";
          case DATE_FORMAT ->
              dynamic
                      || category == Category.DATE
                      || category == Category.TIMESTAMP
                      || category == Category.TEXT
                  ? null
                  : "a date or timestamp column. For seconds since 1970 use FROM_UNIXTIME";
          case FROM_UNIXTIME ->
              number || (dynamic && category != Category.TEXT)
                  ? null
                  : "a number of seconds. For a date use DATE_FORMAT";
        };
    if (needs != null) {
      throw SqlState.BAD_DEFINITION.error(
          table.name()
              + " cannot be partitioned by "
              + describe(column)
              + ": "
              + partitioning
              + " needs "
              + needs
              + ".");
    }
    boolean days = partitioning.form() == Partitioning.Form.COLUMN && category == Category.DATE;
    return partitioning.on(column.name(), days ? Grain.DAY : partitioning.grain());
  }

  /** A rules file may spell a name in any case. */
  private static Column column(Table table, String name, String role) throws SQLException {
    Column column =
        table.columns().stream()
            .filter(each -> each.name().equalsIgnoreCase(name))
            .min(Comparator.comparing((Column each) -> !each.name().equals(name)))
            .orElseThrow(
                () ->
                    SqlState.UNKNOWN_COLUMN.error(
                        "The "
                            + role
                            + " "
                            + name
                            + " is not a column of "
                            + table.name()
                            + ". Use one of: "
                            + table.visibleColumns().stream()
                                .map(Column::name)
                                .collect(Collectors.joining(", "))
                            + "."));
    if (column.computed()) {
      throw SqlState.REFUSED.error(
          "The "
              + role
              + " "
              + name
              + " of "
              + table.name()
              + " is a generated column, whose value Sherd does not see. Use a plain column.");
    }
    return column;
  }

  private static Category category(Column column, DdlContext context) {
    return context.dialect().valueType(column).category();
  }

  private static String describe(Column column) {
    return column.name()
        + " ("
        + column.type()
        + (column.collation().isEmpty() ? "" : " COLLATE " + column.collation())
        + ")";
  }
}
