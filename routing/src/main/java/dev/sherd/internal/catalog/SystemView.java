package dev.sherd.internal.catalog;

import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The views that Sherd adds to {@code information_schema}. */
public enum SystemView {
  SHERD_PARTITIONS(
      "Count each partition on every shard",
      "schema_name table_name #partition_id #row_count #local_data_size #index_size #pk_size #remote_data_size"),
  SHERD_JOBS(
      "Read the record of jobs",
      "job_id kind table_name object_name state error #rows_done #rows_total #started_at #updated_at"),
  SHERD_TABLES(
      "Read the tables from the catalog",
      "schema_name table_name distribution distribution_key partition_by #lifecycle global_indexes physical_name"),
  SHERD_SHARDS("Read the shards from the catalog", "#shard_id location #bucket_count buckets"),
  SHERD_STATEMENTS(
      "Read what this JVM's statements have cost",
      "statement step #calls #total_micros #max_micros #shard_visits #max_shards"),
  SHERD_SKEW(
      "Count each keyed table on every shard",
      "schema_name table_name #shard_id #row_count #average_rows verdict heaviest_keys");

  private static final String SCHEMA = "information_schema";

  private final String work;
  private final String columns;

  /** A column whose name starts with # holds numbers, and any other text. */
  SystemView(String work, String columns) {
    this.work = work;
    this.columns = columns;
  }

  /** What reading it takes, as a plan tells it. */
  public String work() {
    return work;
  }

  public static @Nullable SystemView named(List<String> name) {
    return name.size() == 2 && name.get(0).equalsIgnoreCase(SCHEMA) ? named(name.get(1)) : null;
  }

  public static @Nullable SystemView named(String name) {
    for (SystemView view : values()) {
      if (view.name().equalsIgnoreCase(name)) {
        return view;
      }
    }
    return name.equalsIgnoreCase("kepler_partitions") ? SHERD_PARTITIONS : null;
  }

  public static @Nullable SystemView of(@Nullable Table table) {
    return table == null ? null : named(List.of(table.name().schema(), table.name().name()));
  }

  public Table table() {
    List<Column> described =
        Stream.of(columns.split(" "))
            .map(
                name ->
                    Column.of(name.replace("#", ""), name.startsWith("#") ? "bigint" : "text", ""))
            .toList();
    return Table.unlisted(
        new ObjectName(SCHEMA, name().toLowerCase(Locale.ROOT)), described, List.of());
  }
}
