package dev.sherd.internal.ddl;

import dev.sherd.internal.analysis.Namespace;
import dev.sherd.internal.catalog.ForeignKey;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.sql.Edits;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.sql.Tokens;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Decides whether one physical table can check a constraint, and what happens if none can. */
record ConstraintCheck(DdlContext context) {
  /** A unique key holds if equal values always meet in one physical table. */
  void unique(Table table, String what, List<String> columns) throws SQLException {
    Syntax syntax = context.syntax();
    Set<String> covered = columns.stream().map(syntax::columnKey).collect(Collectors.toSet());
    List<String> missing =
        table.placementColumns().stream()
            .filter(column -> !covered.contains(syntax.columnKey(column)))
            .toList();
    if (!missing.isEmpty()) {
      uncheckable(
          what
              + " ("
              + String.join(", ", columns)
              + ") of "
              + table.name()
              + " lacks "
              + String.join(" and ", missing)
              + ", so equal values can lie on different shards or partitions",
          "Add "
              + String.join(" and ", missing)
              + " to it, distribute the table by one of its columns or as SINGLE");
    }
  }

  ForeignKey foreignKey(Table child, Constraint constraint, String name, Tokens tokens)
      throws SQLException {
    Namespace namespace = context.namespace();
    ObjectName parentName = namespace.forCreation(constraint.parent());
    boolean self =
        parentName != null
            && parentName.key(namespace.syntax()).equals(child.name().key(namespace.syntax()));
    Table parent = self ? child : namespace.table(constraint.parent());
    boolean enforced =
        parent == null ? !child.hasStandIn() : isLocal(child, constraint, parent, tokens);
    if (!enforced) {
      uncheckable(
          "The foreign key ("
              + String.join(", ", constraint.columns())
              + ") of "
              + child.name()
              + " refers to "
              + String.join(".", constraint.parent())
              + (parent == null
                  ? ", which does not exist yet"
                  : ", whose rows can lie on other shards or partitions"),
          "Make that table BROADCAST, hash both tables by the columns of this key and partition"
              + " neither");
    }
    ObjectName stored =
        parent != null
            ? parent.name()
            : Objects.requireNonNullElse(parentName, new ObjectName("", ""));
    return new ForeignKey(name, constraint.columns(), stored, constraint.parentColumns(), enforced);
  }

  private boolean isLocal(Table child, Constraint constraint, Table parent, Tokens tokens) {
    Syntax syntax = context.syntax();
    List<String> own = constraint.columns().stream().map(syntax::columnKey).toList();
    // The backend would change the key of a row and leave it on its old shard.
    boolean moves =
        constraint.rewritesColumns(tokens)
            && child.distribution().columns().stream()
                .map(syntax::columnKey)
                .anyMatch(own::contains);
    if (child.partitioning() != null
        || parent.partitioning() != null
        || (moves && !parent.hashed())) {
      return false;
    }
    if (parent.broadcast() || !child.hashed() || !parent.hashed()) {
      return parent.broadcast() || (child.single() && parent.single());
    }
    List<String> theirs =
        (constraint.parentColumns().isEmpty() ? parent.primaryKey() : constraint.parentColumns())
            .stream().map(syntax::columnKey).toList();
    List<String> childKey = child.distribution().columns();
    List<String> parentKey = parent.distribution().columns();
    Dialect dialect = context.namespace().dialect();
    boolean setsValues =
        IntStream.range(constraint.parentSpan().to(), constraint.span().to())
            .anyMatch(i -> tokens.get(i).is("SET"));
    return !setsValues
        && childKey.size() == parentKey.size()
        && IntStream.range(0, childKey.size())
            .allMatch(
                i -> {
                  int position = own.indexOf(syntax.columnKey(childKey.get(i)));
                  return position >= 0
                      && position == theirs.indexOf(syntax.columnKey(parentKey.get(i)))
                      && dialect
                          .valueType(child.column(childKey.get(i)))
                          .family()
                          .equals(dialect.valueType(parent.column(parentKey.get(i))).family());
                });
  }

  /** Checks all that a statement declares, and returns its foreign keys in their order. */
  Map<Constraint, ForeignKey> all(Table table, Elements elements, Tokens tokens)
      throws SQLException {
    Map<Constraint, ForeignKey> keys = new LinkedHashMap<>();
    for (Constraint constraint : elements.constraints) {
      if (constraint.isUnique()) {
        boolean exclusion = constraint.kind() == Constraint.Kind.EXCLUDE;
        unique(
            table,
            constraint.kind() == Constraint.Kind.PRIMARY
                ? "The primary key"
                : exclusion ? "The exclusion constraint" : "The unique key",
            exclusion ? List.of() : constraint.columns());
      } else if (constraint.kind() == Constraint.Kind.FOREIGN) {
        keys.put(constraint, foreignKey(table, constraint, elements.name(constraint), tokens));
      }
    }
    for (ColumnDefinition column : elements.columns) {
      boolean places = table.placementColumns().stream().anyMatch(column.name::equalsIgnoreCase);
      if (column.updatesItself && (places || table.broadcast())) {
        throw SqlState.REFUSED.error(
            "ON UPDATE would let each shard change "
                + column.name
                + " of "
                + table.name()
                + " by itself, which a key, a partition column or a broadcast copy must not. Assign"
                + " it in the UPDATE.");
      }
    }
    return keys;
  }

  /** Points a foreign key at its parent's physical table. */
  void pointAtRows(Constraint constraint, ForeignKey key, Table child, Edits edits) {
    Table parent =
        key.parent().equals(child.name())
            ? child
            : context.namespace().catalog().table(key.parent());
    if (parent != null && parent.hasStandIn()) {
      edits.replace(constraint.parentSpan(), parent.base().quoted(context.syntax()));
    }
  }

  private void uncheckable(String problem, String cures) throws SQLException {
    if (context.strict()) {
      throw SqlState.REFUSED.error(
          problem
              + ". "
              + cures
              + ", or set sherd.constraints=local to accept a constraint that is not checked across"
              + " shards.");
    }
    context.warn(
        problem
            + ". Under sherd.constraints=local it holds only where one physical table can check"
            + " it.");
  }
}
