package dev.sherd.internal.catalog;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The views that Sherd adds to {@code information_schema}. */
public enum SystemView {
  SHERD_PARTITIONS(
      "schema_name table_name",
      "partition_id row_count local_data_size index_size pk_size remote_data_size"),
  SHERD_JOBS(
      "job_id kind table_name object_name state error",
      "rows_done rows_total started_at updated_at");

  private static final String SCHEMA = "information_schema";

  private final String texts;
  private final String numbers;

  SystemView(String texts, String numbers) {
    this.texts = texts;
    this.numbers = numbers;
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

  /** Its text columns come first, and then its numbers. */
  public Table table() {
    List<Column> columns = new ArrayList<>();
    Stream.of(texts.split(" ")).forEach(name -> columns.add(Column.of(name, "text", "")));
    Stream.of(numbers.split(" ")).forEach(name -> columns.add(Column.of(name, "bigint", "")));
    return Table.unlisted(
        new ObjectName(SCHEMA, name().toLowerCase(Locale.ROOT)), columns, List.of());
  }
}
