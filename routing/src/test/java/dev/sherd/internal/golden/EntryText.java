package dev.sherd.internal.golden;

import static java.util.stream.Collectors.joining;

import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.Entry;
import dev.sherd.internal.catalog.Partitioning;
import dev.sherd.internal.catalog.Sequence;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.catalog.Topology;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** A catalog entry as short lines, so that a change shows as the lines that differ. */
final class EntryText {
  private EntryText() {}

  static List<String> of(Entry entry) {
    if (entry instanceof Table table) {
      return table(table);
    }
    if (entry instanceof Sequence sequence) {
      return List.of("sequence " + keys(sequence));
    }
    if (entry instanceof Entry.View view) {
      return List.of("view " + view.columns() + " " + view.query());
    }
    if (entry instanceof Topology topology) {
      List<String> lines =
          new ArrayList<>(
              List.of(
                  "shards "
                      + Arrays.toString(topology.ring().shards())
                      + ", buckets "
                      + topology.ring().stored()));
      if (topology.move() != null) {
        lines.add("move " + topology.move().phase());
      }
      return lines;
    }
    return List.of("vacated at generation " + ((Entry.Vacated) entry).generation());
  }

  private static List<String> table(Table table) {
    List<String> lines = new ArrayList<>();
    Partitioning partitioning = table.partitioning();
    lines.add(
        "generation "
            + table.generation()
            + ", "
            + table.distribution()
            + (partitioning == null ? "" : ", " + partitioning));
    if (partitioning != null && partitioning.keep() > 0) {
      lines.add("keeps " + partitioning.keep() + " partitions, from " + partitioning.floor());
    }
    lines.add(
        table.columns().stream()
            .map(column -> column.name() + " " + column.type())
            .collect(joining(", ", "columns ", "")));
    for (Column column : table.columns()) {
      Column.Identity identity = column.identity();
      if (identity != null) {
        lines.add(
            "identity "
                + column.name()
                + (identity.always() ? " always " : " ")
                + keys(identity.sequence()));
      }
      if (column.filled()) {
        lines.add("fills " + column.name() + " with " + column.defaultSql());
      }
      if (column.comment() != null) {
        lines.add("comment on " + column.name() + ": " + column.comment());
      }
    }
    table
        .indexes()
        .forEach(
            index -> lines.add(index.kind() + " index " + index.name() + " " + index.columns()));
    table
        .globalIndexes()
        .forEach(
            index ->
                lines.add(
                    "global index "
                        + index.columns()
                        + " in "
                        + index.storage()
                        + ", "
                        + index.distribution()
                        + (index.job() == null ? "" : ", to be built")));
    table
        .foreignKeys()
        .forEach(
            key ->
                lines.add(
                    "foreign key "
                        + key.name()
                        + " "
                        + key.columns()
                        + " to "
                        + key.parent()
                        + " "
                        + key.parentColumns()
                        + ", checked by "
                        + key.enforcer()));
    if (table.comment() != null) {
      lines.add("comment: " + table.comment());
    }
    if (table.moveState().watched()) {
      lines.add("a move watches " + table.moveState().key());
    }
    return lines;
  }

  private static String keys(Sequence sequence) {
    return sequence.order() + ", cache " + sequence.cache();
  }
}
