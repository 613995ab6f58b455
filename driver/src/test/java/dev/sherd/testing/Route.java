package dev.sherd.testing;

import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/**
 * What EXPLAIN ROUTE says: the shards visited, the physical tables used and the statements sent.
 */
public record Route(Set<Integer> shards, Set<String> tables, List<String> statements) {
  static Route of(Rows rows) {
    return new Route(
        new TreeSet<>(rows.column("shard").stream().map(Integer::valueOf).toList()),
        new TreeSet<>(
            rows.column("tables").stream()
                .filter(Objects::nonNull)
                .flatMap(list -> Stream.of(list.split(",")))
                .map(String::strip)
                .filter(name -> !name.isEmpty())
                .toList()),
        rows.column("sql"));
  }

  /** The values of the partitions used, in text order. */
  public List<String> partitions() {
    return tables.stream()
        .filter(table -> table.contains("__p"))
        .map(table -> table.substring(table.lastIndexOf("__p") + 3))
        .distinct()
        .sorted()
        .toList();
  }
}
