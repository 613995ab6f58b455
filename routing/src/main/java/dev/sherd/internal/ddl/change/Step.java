package dev.sherd.internal.ddl.change;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sherd.internal.catalog.PhysicalNames;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.partition.PartitionId;
import dev.sherd.internal.sql.Syntax;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One statement of a schema change. It can be stored and run later, on whatever partitions a shard
 * has by then.
 *
 * @param table the id of the table, for {@link Target#EACH_PHYSICAL}
 * @param sql may hold the marks that {@link #physicalName} writes
 */
public record Step(Target target, long table, String sql) {
  private static final String MARK = "\0";

  /** Where a step runs. */
  public enum Target {
    EVERY_SHARD,
    FIRST_SHARD,
    /** All but shard 0, where the trial did it. */
    OTHER_SHARDS,
    /** As {@link #OTHER_SHARDS}, but skipped where it names something that only shard 0 has. */
    OTHER_SHARDS_IF_POSSIBLE,
    /** On every shard, for the table's base and each of its partitions. */
    EACH_PHYSICAL,
    /**
     * Writes that run in one transaction on one shard. {@link Step#table} holds that shard's
     * number.
     */
    ONE_SHARD
  }

  public static Step onFirst(String sql) {
    return new Step(Target.FIRST_SHARD, 0, sql);
  }

  public static Step wherePossible(String sql) {
    return new Step(Target.OTHER_SHARDS_IF_POSSIBLE, 0, sql);
  }

  public static Step together(int shard, List<String> writes) {
    return new Step(Target.ONE_SHARD, shard, String.join(MARK, writes));
  }

  /** The statements of a {@link Target#ONE_SHARD} step. */
  public List<String> writes() {
    return List.of(sql.split(MARK, -1));
  }

  public static Step everywhere(String sql) {
    return new Step(Target.EVERY_SHARD, 0, sql);
  }

  public static Step onOthers(String sql) {
    return new Step(Target.OTHER_SHARDS, 0, sql);
  }

  public static Step onEachPhysical(Table table, String sql) {
    return new Step(Target.EACH_PHYSICAL, table.id(), sql);
  }

  /** A placeholder that {@link #sqlFor} replaces by the name's physical form for each partition. */
  public static String physicalName(String logical, long generation) {
    return MARK + generation + ":" + logical + MARK;
  }

  public static String physicalName(Table table, Syntax syntax) {
    return schemaPrefix(table, syntax) + physicalName(table.name().name(), table.generation());
  }

  public static String schemaPrefix(Table table, Syntax syntax) {
    return table.name().schema().isEmpty() ? "" : syntax.quoteName(table.name().schema()) + ".";
  }

  /** The SQL for one partition, or for the base. */
  public String sqlFor(@Nullable PartitionId partition, Syntax syntax) {
    String[] parts = sql.split(MARK, -1);
    for (int i = 1; i < parts.length; i += 2) {
      int colon = parts[i].indexOf(':');
      parts[i] =
          syntax.quoteName(
              PhysicalNames.of(
                  parts[i].substring(colon + 1),
                  Long.parseLong(parts[i].substring(0, colon)),
                  partition));
    }
    return String.join("", parts);
  }

  /** The step as one line of text, for the DDL log. A storage format. */
  public String stored() {
    return target + " " + table + " " + URLEncoder.encode(sql, UTF_8);
  }

  public static Step fromStored(String line) {
    String[] parts = line.split(" ", 3);
    return new Step(
        Target.valueOf(parts[0]), Long.parseLong(parts[1]), URLDecoder.decode(parts[2], UTF_8));
  }
}
