package dev.sherd.internal.catalog;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** The views that Sherd adds to {@code information_schema}. */
public enum SystemView {
  SHERD_PARTITIONS;

  private static final String SCHEMA = "information_schema";

  public static @Nullable SystemView named(List<String> name) {
    return name.size() == 2 && name.get(0).equalsIgnoreCase(SCHEMA) ? named(name.get(1)) : null;
  }

  public static @Nullable SystemView named(String name) {
    boolean partitions =
        name.equalsIgnoreCase("sherd_partitions") || name.equalsIgnoreCase("kepler_partitions");
    return partitions ? SHERD_PARTITIONS : null;
  }

  public static @Nullable SystemView of(@Nullable Table table) {
    return table == null ? null : named(List.of(table.name().schema(), table.name().name()));
  }

  public Table table() {
    List<Column> columns = new ArrayList<>();
    List.of("schema_name", "table_name").forEach(name -> columns.add(Column.of(name, "text", "")));
    List.of(
            "partition_id",
            "row_count",
            "local_data_size",
            "index_size",
            "pk_size",
            "remote_data_size")
        .forEach(name -> columns.add(Column.of(name, "bigint", "")));
    return Table.unlisted(
        new ObjectName(SCHEMA, name().toLowerCase(Locale.ROOT)), columns, List.of());
  }
}
