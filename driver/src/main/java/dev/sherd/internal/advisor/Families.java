package dev.sherd.internal.advisor;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.ForeignKey;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.dialect.ValueType;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Sorts columns into families that hold the same kind of value, such as a customer's id wherever it
 * stands. Foreign keys and joins show that and, for a column that has neither, its name does.
 */
final class Families {
  private static final Pattern REFERENCE = Pattern.compile("(?i)(.+?)(?:_id|(?-i:Id|ID))");

  private static final Pattern COMPOUND_NAME = Pattern.compile("\\w{3,}_\\w+");

  private final Map<ObjectName, Profile> tables = new LinkedHashMap<>();
  private final Map<Place, Set<Place>> families = new LinkedHashMap<>();
  private final Dialect dialect;

  /** The declared foreign keys, and those that names suggest. */
  private final List<Link> links = new ArrayList<>();

  /** A child's columns and the parent's that they refer to. */
  record Link(
      ObjectName child, List<String> columns, ObjectName parent, List<String> parentColumns) {}

  Families(List<Profile> profiles, List<Usage> statements, Dialect dialect) {
    this.dialect = dialect;
    profiles.forEach(each -> tables.put(each.name(), each));
    profiles.forEach(this::linkByKeys);
    Map<String, Place> byName = new HashMap<>();
    profiles.forEach(each -> linkByNames(each, byName));
    profiles.forEach(each -> uniteLeadingColumn(each, byName));
    for (Link link : links) {
      for (int i = 0; i < link.columns.size(); i++) {
        unite(
            new Place(link.parent, link.parentColumns.get(i)),
            new Place(link.child, link.columns.get(i)));
      }
    }
    for (Usage.Use use : statements.stream().flatMap(each -> each.uses().stream()).toList()) {
      use.joined()
          .forEach(
              (column, others) ->
                  others.stream()
                      .filter(this::isPrimaryKey)
                      .forEach(other -> unite(other, new Place(use.table(), column))));
    }
  }

  private boolean isPrimaryKey(Place place) {
    return tables.containsKey(place.table())
        && table(place).primaryKey().equals(List.of(place.column()));
  }

  private void linkByKeys(Profile child) {
    for (ForeignKey key : child.table().foreignKeys()) {
      tables.values().stream()
          .map(Profile::table)
          .filter(
              parent ->
                  parent.name().key(dialect.syntax()).equals(key.parent().key(dialect.syntax())))
          .map(
              parent ->
                  new Link(
                      child.name(),
                      child.table().storedNames(key.columns(), dialect.syntax()),
                      parent.name(),
                      key.parentColumns().isEmpty()
                          ? parent.primaryKey()
                          : parent.storedNames(key.parentColumns(), dialect.syntax())))
          .filter(link -> link.columns.size() == link.parentColumns.size())
          .forEach(links::add);
    }
  }

  private void linkByNames(Profile child, Map<String, Place> byName) {
    for (Column column : child.table().columns()) {
      Matcher name = REFERENCE.matcher(column.name());
      Place place = new Place(child.name(), column.name());
      // A short stem, as in d_id, is a table's prefix rather than a name.
      if (!name.matches() || name.group(1).length() < 3) {
        continue;
      }
      Pattern plural =
          Pattern.compile(
              "(?i)" + Pattern.quote(name.group(1).replaceFirst("y$", "")) + "(y|ies|s|es)?");
      Table parent =
          tables.values().stream()
              .map(Profile::table)
              .filter(
                  each ->
                      plural.matcher(each.name().name()).matches() && each.primaryKey().size() == 1)
              .findFirst()
              .orElse(null);
      if (links.stream()
          .anyMatch(
              link -> link.child.equals(child.name()) && link.columns.contains(column.name()))) {
        continue;
      }
      if (parent == null) {
        unite(
            byName.computeIfAbsent(column.name().toLowerCase(Locale.ROOT), first -> place), place);
      } else if (!parent.name().equals(child.name())) {
        links.add(
            new Link(child.name(), List.of(column.name()), parent.name(), parent.primaryKey()));
      }
    }
  }

  /** A name of several words that leads compound keys, as tenant_code may, is their owner's. */
  private void uniteLeadingColumn(Profile profile, Map<String, Place> byName) {
    List<String> key = profile.table().primaryKey();
    if (key.size() > 1 && COMPOUND_NAME.matcher(key.get(0)).matches()) {
      Place place = new Place(profile.name(), key.get(0));
      if (type(place).category() == ValueType.Category.TEXT) {
        unite(byName.computeIfAbsent(key.get(0).toLowerCase(Locale.ROOT), first -> place), place);
      }
    }
  }

  private Table table(Place place) {
    return requireNonNull(tables.get(place.table())).table();
  }

  private ValueType type(Place place) {
    return dialect.valueType(table(place).column(place.column()));
  }

  boolean isHashable(Place place) {
    return !table(place).column(place.column()).computed()
        && type(place).category() != ValueType.Category.UNHASHABLE;
  }

  private void unite(Place one, Place other) {
    Set<Place> family = of(one);
    if (isHashable(one)
        && isHashable(other)
        && type(one).family().equals(type(other).family())
        && !family.contains(other)) {
      Set<Place> joining = of(other);
      family.addAll(joining);
      joining.forEach(place -> families.put(place, family));
    }
  }

  Set<Place> of(Place place) {
    return families.computeIfAbsent(place, alone -> new LinkedHashSet<>(List.of(place)));
  }

  List<Set<Place>> all() {
    return families.values().stream().distinct().toList();
  }

  List<Link> links() {
    return links;
  }
}
