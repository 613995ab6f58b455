package dev.sherd.internal.plan;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.Partitioning;
import dev.sherd.internal.catalog.Partitions;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.dialect.Texts;
import dev.sherd.internal.dialect.ValueType;
import dev.sherd.internal.partition.Grain;
import dev.sherd.internal.partition.PartitionId;
import dev.sherd.internal.partition.ZonedDays;
import dev.sherd.internal.plan.prune.StoredDates;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.sql.SqlState;
import java.nio.ByteBuffer;
import java.sql.SQLException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Finds where a row of one table belongs. Placement is a storage format. */
public final class RowPlacer {

  private final Table table;
  private final List<ValueType> keyTypes;
  private final @Nullable ValueType partitionType;
  private final int partitionPosition;

  public RowPlacer(Table table, Dialect dialect) {
    this.table = table;
    this.keyTypes =
        table.distribution().columns().stream()
            .map(name -> dialect.valueType(table.column(name)))
            .toList();
    Partitioning partitioning = table.partitioning();
    this.partitionType =
        partitioning == null
            ? null
            : dialect.valueType(table.column(partitioning.column())).forPartitions();
    this.partitionPosition =
        partitioning == null ? -1 : table.placementColumns().indexOf(partitioning.column());
  }

  /**
   * The place of one row.
   *
   * @param values those of {@link Table#placementColumns}
   */
  public Placement place(List<Argument> values, PlanContext context) throws SQLException {
    int shard =
        table.broadcast()
            ? Placement.EVERY_SHARD
            : table.distribution().shardOf(bucket(values, context), context.ring());
    Partitioning partitioning = table.partitioning();
    if (partitioning == null || partitionType == null) {
      return new Placement(shard, null, 0);
    }
    Object value = partitionType.stored(values.get(partitionPosition), context.services());
    if (value == null) {
      throw SqlState.NULL_VALUE.error(
          "The partition column "
              + partitioning.column()
              + " of "
              + table.name()
              + " is NULL. Give it a value.");
    }
    boolean epochNumber =
        value instanceof Long
            && partitioning.grain() != null
            && partitioning.form() != Partitioning.Form.FROM_UNIXTIME;
    return new Placement(
        shard,
        partition(partitioning, value, context),
        epochNumber ? Partitions.EPOCH_NUMBER : Partitions.ORDINARY);
  }

  /** Takes the same values as {@link #place}. */
  public int bucket(List<Argument> values, PlanContext context) throws SQLException {
    List<@Nullable Object> key = new ArrayList<>(keyTypes.size());
    for (int i = 0; i < keyTypes.size(); i++) {
      key.add(keyTypes.get(i).stored(values.get(i), context.services()));
      if (key.get(i) == null) {
        requireNullStays(table.column(table.distribution().columns().get(i)));
      }
    }
    return table.distribution().bucketOf(key);
  }

  /**
   * Refuses NULL for a NOT NULL key with a default. Under OR REPLACE the shard would store the
   * default, and the row would be on the wrong shard.
   */
  private void requireNullStays(Column column) throws SQLException {
    if (!column.nullable() && column.defaultSql() != null) {
      throw SqlState.NULL_VALUE.error(
          "The key column "
              + column.name()
              + " of "
              + table.name()
              + " is NULL. Give it a value, or leave it out.");
    }
  }

  /**
   * The partition that a value in DROP PARTITION names, for a table partitioned by a plain value.
   */
  public PartitionId partitionOf(Argument value, PlanContext context) throws SQLException {
    Object stored = requireNonNull(partitionType).stored(value, context.services());
    return partition(
        requireNonNull(table.partitioning()), stored == null ? "NULL" : stored, context);
  }

  private PartitionId partition(Partitioning partitioning, Object value, PlanContext context)
      throws SQLException {
    Grain grain = partitioning.grain();
    if (grain == null) {
      if (value instanceof Long number) {
        return PartitionId.of(number);
      }
      if (requireNonNull(partitionType).category() != ValueType.Category.TEXT) {
        throw unreadable(SqlState.BAD_VALUE, value, "a whole number of at most 64 bits");
      }
      if (value instanceof String text) {
        return PartitionId.of(text);
      }
      throw unreadable(SqlState.BAD_VALUE, value, "a text");
    }
    boolean unixTime = partitioning.form() == Partitioning.Form.FROM_UNIXTIME;
    ZoneId zone = context.services().zone();
    LocalDate day;
    if (unixTime) {
      day =
          value instanceof Number seconds
              ? ZonedDays.dayOf(StoredDates.floor(seconds), zone)
              : null;
    } else if (value instanceof Long ticks) {
      day =
          ZonedDays.dayOf(
              Math.floorDiv(ticks, StoredDates.ticksPerSecond(context.dialect())), zone);
    } else {
      day =
          value instanceof Instant instant
              ? ZonedDays.dayOf(instant.getEpochSecond(), zone)
              : StoredDates.dayOf(value);
    }
    if (day == null || !Grain.covers(day)) {
      throw unreadable(
          SqlState.BAD_DATE,
          value,
          unixTime
              ? "seconds since 1970, up to the year 9999"
              : "a date such as 2026-03-28, with or without a time");
    }
    return grain.idOf(day);
  }

  private SQLException unreadable(SqlState state, Object value, String expected) {
    String text = value instanceof ByteBuffer ? "binary data" : value.toString();
    return state.error(
        "The value '"
            + Texts.abbreviated(text)
            + "' of the partition column "
            + requireNonNull(table.partitioning()).column()
            + " of "
            + table.name()
            + " names no partition. Give "
            + expected
            + ".");
  }
}
