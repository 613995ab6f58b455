package dev.sherd.internal.advisor;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.Distribution;
import dev.sherd.internal.catalog.Index;
import dev.sherd.internal.catalog.ObjectName;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** Tells which statements and joins would stay on one shard under the chosen layouts. */
record Forecast(Map<ObjectName, Choice> choices, Families families) {
  /** Where a statement goes. */
  enum Reach {
    ONE_SHARD,
    /** To the shard of a global index's entry, and to that of its row. */
    TWO_SHARDS,
    EVERY_SHARD
  }

  private Choice choice(ObjectName table) {
    return requireNonNull(choices.get(table));
  }

  /** It takes the values that a statement gives for one family of columns to be equal. */
  Reach of(Usage statement) {
    Reach reach = Reach.ONE_SHARD;
    Set<Object> homes = new HashSet<>();
    for (Usage.Use use : statement.uses()) {
      Choice choice = choice(use.table());
      List<String> key = choice.distribution().columns();
      boolean written = use.table().equals(statement.written());
      if (choice.isHashed()) {
        homes.add(key.stream().map(column -> families.of(new Place(use.table(), column))).toList());
        Reach own = written && statement.inserts() ? ofInsert(choice) : ofSearch(use, statement);
        reach = Collections.max(List.of(reach, own));
      } else if (choice.distribution().equals(Distribution.SINGLE)) {
        homes.add(Distribution.SINGLE);
      } else if (written) {
        return Reach.EVERY_SHARD;
      }
    }
    return homes.size() > 1 ? Reach.EVERY_SHARD : reach;
  }

  private static Reach ofInsert(Choice choice) {
    return globalKeys(choice).allMatch(index -> isColocated(index, choice))
        ? Reach.ONE_SHARD
        : Reach.TWO_SHARDS;
  }

  private Reach ofSearch(Usage.Use use, Usage statement) {
    Reach reach = byOwnFilters(use);
    List<String> key = choice(use.table()).distribution().columns();
    for (Usage.Use other : statement.uses()) {
      List<String> theirs = choice(other.table()).distribution().columns();
      if (key.size() == 1
          && theirs.size() == 1
          && use.joined()
              .getOrDefault(key.get(0), Set.of())
              .contains(new Place(other.table(), theirs.get(0)))) {
        reach = Collections.min(List.of(reach, byOwnFilters(other)));
      }
    }
    return reach;
  }

  private Reach byOwnFilters(Usage.Use use) {
    Choice choice = choice(use.table());
    return use.pinned().containsAll(choice.distribution().columns())
        ? Reach.ONE_SHARD
        : globalKeys(choice)
            .filter(index -> use.pinned().containsAll(index.columns()))
            .map(index -> isColocated(index, choice) ? Reach.ONE_SHARD : Reach.TWO_SHARDS)
            .min(Comparator.naturalOrder())
            .orElse(Reach.EVERY_SHARD);
  }

  /** The unique keys that lack the distribution key. */
  private static Stream<Index> globalKeys(Choice choice) {
    return choice.profile().table().indexes().stream()
        .filter(
            index ->
                index.unique()
                    && !index.columns().isEmpty()
                    && !index.columns().contains(Column.AUTO_ID)
                    && !index.columns().containsAll(choice.distribution().columns()));
  }

  private static boolean isColocated(Index index, Choice choice) {
    return choice.colocatesKey() && index.kind() == Index.Kind.PRIMARY;
  }

  /** Whether a child and its parent lie on one shard, if they belong to the same owner. */
  boolean isLocal(Families.Link link) {
    Choice child = choice(link.child());
    Choice parent = choice(link.parent());
    if (!child.isHashed() || !parent.isHashed()) {
      return parent.distribution().equals(Distribution.BROADCAST)
          || child.distribution().equals(parent.distribution());
    }
    return child.distribution().columns().size() == 1
        && parent.distribution().columns().size() == 1
        && !link.child().equals(link.parent())
        && families
            .of(new Place(link.child(), child.distribution().columns().get(0)))
            .contains(new Place(link.parent(), parent.distribution().columns().get(0)));
  }
}
