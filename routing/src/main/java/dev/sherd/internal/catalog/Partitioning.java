package dev.sherd.internal.catalog;

import dev.sherd.internal.partition.Grain;
import dev.sherd.internal.partition.Lifecycle;
import dev.sherd.internal.partition.PartitionId;
import org.jspecify.annotations.Nullable;

/**
 * How a table's rows are split into partitions.
 *
 * @param grain null where the partitions are not dates
 * @param keep the lifecycle's count, or 0 to keep all
 * @param epoch counts changes of the lifecycle; a stored edge holds only for its own epoch
 * @param floor the window's edge when this epoch began
 */
public record Partitioning(
    Form form,
    String column,
    @Nullable Grain grain,
    int keep,
    int epoch,
    @Nullable PartitionId floor) {

  /** What stands inside {@code PARTITION BY VALUE(...)}. */
  public enum Form {
    COLUMN,
    DATE_FORMAT,
    FROM_UNIXTIME
  }

  public @Nullable Lifecycle lifecycle() {
    return keep == 0 ? null : new Lifecycle(keep, grain);
  }

  public Partitioning on(String otherColumn, @Nullable Grain otherGrain) {
    return new Partitioning(form, otherColumn, otherGrain, keep, epoch, floor);
  }

  public Partitioning withLifecycle(int count, @Nullable PartitionId edge) {
    return new Partitioning(form, column, grain, count, epoch + 1, edge);
  }

  /** The clause's expression, without the lifecycle. */
  @Override
  public String toString() {
    return form == Form.COLUMN || grain == null
        ? "VALUE(" + column + ")"
        : "VALUE(" + form + "(" + column + ", '" + grain.format() + "'))";
  }
}
