package dev.sherd.internal.ddl.constraint;

import dev.sherd.internal.catalog.Distribution;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.ddl.change.DdlContext;
import dev.sherd.internal.ddl.parse.Constraint;
import dev.sherd.internal.dialect.ConstraintKind;
import dev.sherd.internal.dialect.ValueType.Category;
import dev.sherd.internal.sql.Syntax;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.regex.Pattern;

/**
 * Chooses the hash key of a table that has no clause and no rule. It is always part of the primary
 * key, which so needs no global index.
 */
public final class DefaultKey {
  private static final Pattern FEW_VALUES =
      Pattern.compile(
          "(.*_)?(type|kind|status|state|category|level|priority|year|month|day|region|country|currency|lang|language|locale|version|rev|revision)(_?(id|key|code))?");
  private static final Pattern IDENTIFIER = Pattern.compile(".*(id|key)");
  private static final Pattern SMALL_TYPE =
      Pattern.compile("(?i)(bool|tinyint|enum|bit\\b|(var)?char(acter)?( varying)?\\([123]\\)).*");

  private final Table table;
  private final DdlContext context;

  private DefaultKey(Table table, DdlContext context) {
    this.table = table;
    this.context = context;
  }

  /**
   * A part of an aggregate lies with its parent: by a foreign key or, since tools add those later,
   * by an id that leads the primary key.
   *
   * @param table hashed by its whole primary key
   */
  public static Table choose(Table table, List<Constraint> constraints, DdlContext context)
      throws SQLException {
    DefaultKey chooser = new DefaultKey(table, context);
    List<String> key = table.primaryKey().stream().filter(chooser::isHashable).toList();
    List<List<String>> candidates = new ArrayList<>();
    for (Constraint constraint : constraints) {
      if (constraint.kind() == ConstraintKind.FOREIGN) {
        candidates.add(chooser.likeParent(constraint));
      }
    }
    candidates.removeIf(
        each ->
            each.isEmpty()
                || !key.containsAll(each)
                || each.stream().allMatch(chooser::hasFewValues));
    candidates.sort(Comparator.comparingInt(each -> key.indexOf(each.get(0))));
    if (!key.isEmpty()) {
      candidates.add(chooser.isIdentifier(key.get(0)) ? key.subList(0, 1) : key);
    }
    return candidates.isEmpty()
        ? table
        : table.withLayout(
            new Distribution(
                Distribution.Kind.HASH,
                List.copyOf(candidates.get(0)),
                List.of(),
                !candidates.get(0).equals(key)),
            table.partitioning());
  }

  /** The columns that hold the parent's hash key; none if the foreign key lacks it. */
  private List<String> likeParent(Constraint key) throws SQLException {
    if (!(context.namespace().listed(key.parent()) instanceof Table parent)
        || parent.distribution().kind() != Distribution.Kind.HASH) {
      return List.of();
    }
    List<String> theirs =
        key.parentColumns().isEmpty()
            ? parent.primaryKey()
            : parent.storedNames(key.parentColumns(), context.syntax());
    List<String> own = table.storedNames(key.columns(), context.syntax());
    List<String> hashed = parent.distribution().columns();
    return own.size() == theirs.size() && theirs.containsAll(hashed)
        ? hashed.stream().map(name -> own.get(theirs.indexOf(name))).distinct().toList()
        : List.of();
  }

  private boolean isHashable(String name) {
    return !table.column(name).computed() && category(name) != Category.UNHASHABLE;
  }

  private boolean isIdentifier(String name) {
    return IDENTIFIER.matcher(Syntax.lowerAscii(name)).matches() && !hasFewValues(name);
  }

  /** Judges a column by its name alone. */
  public static boolean suggestsFewValues(String name) {
    return FEW_VALUES
        .matcher(Syntax.lowerAscii(name.replaceAll("(?<=[a-z])(?=[A-Z])", "_")))
        .matches();
  }

  private boolean hasFewValues(String name) {
    return suggestsFewValues(name)
        || SMALL_TYPE.matcher(table.column(name).type()).matches()
        || category(name) == Category.DATE
        || category(name) == Category.TIMESTAMP;
  }

  private Category category(String name) {
    return context.dialect().valueType(table.column(name)).category();
  }
}
