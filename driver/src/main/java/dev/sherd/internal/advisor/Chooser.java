package dev.sherd.internal.advisor;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.Distribution;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.ddl.constraint.DefaultKey;
import dev.sherd.internal.dialect.Dialect;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.DoubleSummaryStatistics;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BinaryOperator;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Chooses the layouts. It hashes the family of columns that keeps the most rows together, copies
 * the small tables that those refer to, and goes on with what is left.
 */
final class Chooser {
  private static final long MOST_COPIED_ROWS = 100_000;
  private static final long MOST_SINGLE_ROWS = 1000;
  private static final int FEW_VALUES = 100;
  private static final int FEW_CHANGES = 1000;
  private static final Pattern OWNER =
      Pattern.compile("(?i).*(tenant|org|account|company|workspace|customer).*");
  private static final Pattern GROWS =
      Pattern.compile(
          "(?i)(.*_)?(user|account|customer|tenant|member|person|people|session|event|log)s?");

  private final Map<ObjectName, Profile> tables = new LinkedHashMap<>();
  private final Map<ObjectName, Double> sizes = new HashMap<>();
  private final Map<ObjectName, Choice> chosen = new LinkedHashMap<>();
  private final Families families;
  private final List<Usage> statements;
  private final Survey survey;
  private final Dialect dialect;
  private final boolean empty;

  Chooser(
      List<Profile> profiles,
      Families families,
      List<Usage> statements,
      Survey survey,
      Dialect dialect) {
    this.families = families;
    this.statements = statements;
    this.survey = survey;
    this.dialect = dialect;
    this.empty = profiles.stream().allMatch(each -> each.rows() <= MOST_SINGLE_ROWS);
    profiles.forEach(each -> tables.put(each.name(), each));
    // With hardly any rows to go by, a child is taken to outgrow its parent.
    profiles.forEach(
        each ->
            sizes.put(each.name(), empty ? 100 * Math.pow(4, depth(each.name())) : each.rows()));
  }

  private int depth(ObjectName table) {
    Set<ObjectName> seen = new HashSet<>();
    Set<ObjectName> parents = Set.of(table);
    int depth = -1;
    for (; seen.addAll(parents); depth++) {
      parents = parents.stream().flatMap(this::parents).collect(Collectors.toSet());
    }
    return depth;
  }

  private Stream<ObjectName> parents(ObjectName table) {
    return families.links().stream()
        .filter(link -> link.child().equals(table))
        .map(Families.Link::parent)
        .filter(parent -> !parent.equals(table));
  }

  Map<ObjectName, Choice> choose() throws SQLException {
    List<Set<Place>> left = new ArrayList<>(families.all());
    while (!left.isEmpty()) {
      Set<Place> best =
          Collections.max(left, Comparator.comparingDouble(family -> gain(keys(family))));
      List<Place> keys = keys(best);
      if (gain(keys) <= 0) {
        break;
      }
      left.remove(best);
      if (hash(keys)) {
        copySmallTables();
      }
    }
    copySmallTables();
    tables.values().stream()
        .filter(each -> !chosen.containsKey(each.name()))
        .forEach(this::placeAlone);
    Map<ObjectName, Choice> parentsFirst = new LinkedHashMap<>();
    Set<ObjectName> seen = new HashSet<>();
    tables.keySet().forEach(table -> addAfterParents(table, seen, parentsFirst));
    return parentsFirst;
  }

  private void addAfterParents(
      ObjectName table, Set<ObjectName> seen, Map<ObjectName, Choice> order) {
    if (seen.add(table)) {
      parents(table).forEach(parent -> addAfterParents(parent, seen, order));
      order.put(table, withKey(requireNonNull(chosen.get(table))));
    }
  }

  /** For each table that has no layout yet, its best column of the family, if that is worth it. */
  private List<Place> keys(Set<Place> family) {
    Map<ObjectName, Place> best = new LinkedHashMap<>();
    Comparator<Place> better =
        Comparator.comparingDouble(this::fit).thenComparingInt(place -> -narrowestLink(place));
    for (Place place : family) {
      if (!chosen.containsKey(place.table()) && families.isHashable(place) && fit(place) > 0) {
        best.merge(place.table(), place, BinaryOperator.maxBy(better));
      }
    }
    return List.copyOf(best.values());
  }

  /** A key of few columns leads to a parent near the family's root. */
  private int narrowestLink(Place place) {
    return families.links().stream()
        .filter(
            link -> link.child().equals(place.table()) && link.columns().contains(place.column()))
        .mapToInt(link -> link.columns().size())
        .min()
        .orElse(0);
  }

  /** From 0 to about 1, how well the column would serve as its table's key. */
  private double fit(Place place) {
    Profile profile = profile(place.table());
    List<String> primary = profile.table().primaryKey();
    double fit =
        primary.contains(place.column())
                || primary.isEmpty()
                || primary.equals(List.of(Column.AUTO_ID))
            ? 1
            : profile.hasWideCounter(dialect) ? 0.9 : 0.6;
    if (profile.table().column(place.column()).nullable() && !primary.contains(place.column())) {
      fit *= 0.3;
    }
    // A look-up by the primary key costs one more step, and any other filter a visit to each shard.
    double byPrimary =
        primary.isEmpty()
            ? 0
            : share(
                place.table(),
                use -> use.pinned().containsAll(primary) && !use.pinned().contains(place.column()));
    double lost =
        share(
            place.table(),
            use ->
                !use.pinned().contains(place.column())
                    && !use.joined().containsKey(place.column())
                    && !primary.isEmpty()
                    && use.pinned().contains(primary.get(0)));
    return fit * (OWNER.matcher(place.column()).matches() ? 1.25 : 1)
        + share(place.table(), use -> use.pinned().contains(place.column()))
        - lost
        + (profile.hasWideCounter(dialect) ? byPrimary : 0);
  }

  /** Of the calls that search the table, those that pass a test. */
  private double share(ObjectName table, Predicate<Usage.Use> test) {
    long all = 0;
    long passing = 0;
    for (Usage statement : statements) {
      for (Usage.Use use : statement.inserts() ? List.<Usage.Use>of() : statement.uses()) {
        all += use.table().equals(table) ? statement.calls() : 0;
        passing += use.table().equals(table) && test.test(use) ? statement.calls() : 0;
      }
    }
    return all == 0 ? 0 : passing / (double) all;
  }

  /** One table alone gains nothing, and small tables alone are better copied. */
  private double gain(List<Place> keys) {
    DoubleSummaryStatistics worth =
        keys.stream()
            .mapToDouble(place -> fit(place) * Math.log10(10 + size(place.table())))
            .summaryStatistics();
    return keys.size() < 2 || keys.stream().allMatch(place -> isSmall(place.table()))
        ? 0
        : worth.getSum() - worth.getMin();
  }

  /** Returns false if the values are too few or too uneven. */
  private boolean hash(List<Place> keys) throws SQLException {
    Place largest = Collections.max(keys, Comparator.comparingDouble(place -> size(place.table())));
    Survey.Spread spread = empty ? null : survey.spread(largest);
    boolean uneven =
        spread != null && (spread.values() < FEW_VALUES || spread.largestShare() > 0.2);
    // Where nearly all tables belong to something, the database grows by adding more of those.
    boolean ownsSchema = keys.size() >= 3 && keys.size() * 3 >= tables.size() * 2;
    if (!ownsSchema
        && (uneven || (spread == null && DefaultKey.suggestsFewValues(largest.column())))) {
      return false;
    }
    Place root = Collections.min(keys, Comparator.comparingInt(place -> depth(place.table())));
    String evenness =
        spread == null
            ? ""
            : " %s has %,d values of it, and the commonest holds %.1f%% of the rows%s"
                .formatted(
                    largest.table(),
                    spread.values(),
                    100 * spread.largestShare(),
                    uneven ? ", so the shards will be uneven until there are more." : ".");
    for (Place key : keys) {
      add(
          key.table(),
          Distribution.hash(List.of(key.column())),
          key.equals(root)
              ? "%d tables share this key, so their rows for one value lie on one shard.%s"
                  .formatted(keys.size(), evenness)
              : "It lies with " + root + ".");
    }
    return true;
  }

  private double size(ObjectName table) {
    return requireNonNull(sizes.get(table));
  }

  private Profile profile(ObjectName table) {
    return requireNonNull(tables.get(table));
  }

  private boolean isSmall(ObjectName table) {
    return size(table) <= MOST_COPIED_ROWS && size(table) * 2 < Collections.max(sizes.values());
  }

  /** Every write of a copy goes to all shards. */
  private boolean isSteady(ObjectName table) {
    long changes =
        statements.stream()
            .filter(each -> table.equals(each.written()) && !each.inserts())
            .mapToLong(Usage::calls)
            .sum();
    return changes <= Math.max(FEW_CHANGES, statements.stream().mapToLong(Usage::calls).sum() / 100)
        && !GROWS.matcher(table.name()).matches();
  }

  /** Those that a placed table refers to, and those that only link copies to each other. */
  private void copySmallTables() {
    for (boolean grew = true; grew; ) {
      grew = false;
      for (ObjectName table : tables.keySet()) {
        List<ObjectName> children =
            chosen.keySet().stream()
                .filter(child -> parents(child).anyMatch(table::equals))
                .toList();
        List<Choice> parents =
            parents(table)
                .filter(chosen::containsKey)
                .map(each -> requireNonNull(chosen.get(each)))
                .toList();
        if (!chosen.containsKey(table)
            && isSmall(table)
            && isSteady(table)
            && parents.stream().noneMatch(Choice::isHashed)
            && (!children.isEmpty() || !parents.isEmpty())) {
          add(
              table,
              Distribution.BROADCAST,
              (empty ? "It looks small" : "It is small")
                  + (children.isEmpty()
                      ? ", and refers only to copies."
                      : ", and " + children.get(0) + " refers to it.")
                  + " A copy on each shard keeps those joins there, but each write goes to all.");
          grew = true;
        }
      }
    }
  }

  private void placeAlone(Profile profile) {
    List<String> key =
        profile.table().primaryKey().stream()
            .filter(name -> families.isHashable(new Place(profile.name(), name)))
            .toList();
    String filtered =
        profile.table().visibleColumns().stream()
            .map(Column::name)
            .filter(
                name ->
                    families.isHashable(new Place(profile.name(), name))
                        && !DefaultKey.suggestsFewValues(name))
            .filter(
                name ->
                    key.size() != 1
                        && share(profile.name(), use -> use.pinned().contains(name)) > 0.5)
            .findFirst()
            .orElse(null);
    if (!empty
        && profile.rows() <= MOST_SINGLE_ROWS
        && !GROWS.matcher(profile.name().name()).matches()) {
      add(profile.name(), Distribution.SINGLE, "It is too small to gain from a move.");
    } else if (filtered != null) {
      add(
          profile.name(),
          Distribution.hash(List.of(filtered)),
          "Most of its statements give this column.");
    } else if (!key.isEmpty()) {
      add(
          profile.name(),
          Distribution.hash(key),
          "It shares no key with another table, so its primary key spreads it.");
    } else {
      add(
          profile.name(),
          Distribution.SINGLE,
          "It has no key to spread it by. Choose a column with many values if it grows.");
    }
  }

  private void add(ObjectName table, Distribution distribution, String reason) {
    chosen.put(table, new Choice(profile(table), distribution, false, reason));
  }

  /**
   * A counted key needs a global index unless it is the hash key, and COLOCATED makes that cheap.
   */
  private Choice withKey(Choice choice) {
    Profile.CountedKey counted = choice.profile().countedKey();
    if (!choice.isHashed()
        || counted == null
        || !counted.stepsByOne()
        || choice.distribution().columns().contains(counted.column())) {
      return choice;
    }
    String key = counted.column();
    boolean wide = choice.profile().hasWideCounter(dialect);
    return new Choice(
        choice.profile(),
        choice.distribution(),
        wide,
        choice.reason()
            + (wide
                ? " A new " + key + " falls on the row's own shard."
                : " If "
                    + key
                    + " were a bigint, COLOCATED keys would keep each insert on one shard."));
  }
}
