package dev.sherd.internal.ddl.table;

import static java.util.stream.Collectors.joining;

import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.ForeignKey;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.ddl.change.DdlContext;
import dev.sherd.internal.ddl.constraint.ConstraintCheck;
import dev.sherd.internal.ddl.parse.ColumnDefinition;
import dev.sherd.internal.ddl.parse.Constraint;
import dev.sherd.internal.dialect.ConstraintKind;
import dev.sherd.internal.sql.Edits;
import dev.sherd.internal.sql.Span;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.sql.TokenReader;
import dev.sherd.internal.sql.Tokens;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;

/**
 * A table's DDL as the backend reports it, parsed so that the table can be created again under
 * another name or on another shard.
 */
public final class TableDefinition {
  private final ObjectName name;
  private final DdlContext context;
  private final Syntax syntax;
  private final List<String> statements;
  private final Tokens tokens;
  private final Span nameSpan;
  private final CreateTable create;

  /** One of the statements after the first. */
  private record IndexText(Tokens tokens, Span name, Span table, List<String> columns, Span parts) {
    String logical() {
      return tokens.name(name.to() - 1);
    }
  }

  public TableDefinition(ObjectName name, DdlContext context) throws SQLException {
    this(name, context.definition(name), context);
  }

  public TableDefinition(ObjectName name, List<String> statements, DdlContext context)
      throws SQLException {
    this.name = name;
    this.context = context;
    this.syntax = context.syntax();
    this.statements = statements;
    this.tokens = context.namespace().lex(statements.isEmpty() ? "" : statements.get(0));
    TokenReader in = new TokenReader(tokens);
    if (!in.accept("CREATE", "TABLE")) {
      throw SqlState.REFUSED.error(name + " is not an ordinary table, so it stays on shard 0.");
    }
    in.qualifiedName();
    this.nameSpan = in.since(2);
    this.create = new CreateTable(in, name, nameSpan, context);
  }

  public List<String> statements() {
    return statements;
  }

  public List<ColumnDefinition> columns() {
    return create.elements.columns;
  }

  public boolean isVersioned() {
    return tokens.words(tokens.all()).contains(" WITH SYSTEM VERSIONING");
  }

  private List<Constraint> references() {
    return create.elements.constraints.stream()
        .filter(each -> each.kind() == ConstraintKind.FOREIGN)
        .toList();
  }

  public boolean needsBackend() {
    return references().stream().anyMatch(key -> key.needsBackend(tokens));
  }

  /** The foreign keys as the backend stores them, so a parent may have a physical name. */
  public List<ForeignKey> foreignKeys(Table table) throws SQLException {
    List<ForeignKey> keys = new ArrayList<>();

    for (Constraint key : references()) {
      Table parent = context.namespace().table(key.parent());
      keys.add(
          new ForeignKey(
              create.elements.name(key),
              table.storedNames(key.columns(), context.syntax()),
              parent == null
                  ? name.sibling(key.parent().get(key.parent().size() - 1))
                  : parent.name(),
              parent == null
                  ? key.parentColumns()
                  : key.parentColumns().isEmpty()
                      ? parent.primaryKey()
                      : parent.storedNames(key.parentColumns(), context.syntax()),
              ForeignKey.Enforcer.BACKEND,
              key.rules(tokens)));
    }
    return keys;
  }

  /**
   * The table with no foreign key or partitions of the backend's own, and with none of the defaults
   * that Sherd is to supply.
   *
   * @param table tells those defaults
   * @param physical whether the constraints get the names of that table's physical ones
   */
  public String create(String quotedName, Table table, boolean physical) {
    Edits edits =
        create
            .text(true, physical ? table : null)
            .replace(nameSpan, quotedName)
            .replace(create.nativePartitions, "");
    references().forEach(key -> create.elements.remove(key, edits));
    for (ColumnDefinition column : columns()) {
      Column stored = table.find(column.name, syntax);
      if (column.defaultSpan != null && stored != null && stored.generated()) {
        edits.replace(column.defaultSpan, "");
      }
    }
    return edits.render();
  }

  /** The indexes that are no part of {@link #create}. */
  public List<String> indexes(String quotedName, UnaryOperator<String> naming) throws SQLException {
    return indexes().stream()
        .map(
            index ->
                CreateTable.withoutQualifier(name, index.table.to(), index.tokens)
                    .replace(index.name, naming.apply(index.logical()))
                    .replace(index.table, quotedName)
                    .render())
        .toList();
  }

  private List<IndexText> indexes() throws SQLException {
    List<IndexText> indexes = new ArrayList<>();
    for (String sql : statements.subList(1, statements.size())) {
      TokenReader in = new TokenReader(context.namespace().lex(sql));
      in.skipPast("INDEX");
      int start = in.position();
      in.qualifiedName();
      Span index = in.since(start);
      in.expect("ON");
      in.qualifiedName();
      Span table = in.since(index.to() + 1);
      in.skipTo("(");
      start = in.position();
      indexes.add(
          new IndexText(in.tokens(), index, table, Constraint.plainColumns(in), in.since(start)));
    }
    return indexes;
  }

  /** Checks the unique keys under the table's layout. */
  public void checkUniqueKeys(Table table, ConstraintCheck check) throws SQLException {
    check.checkUniqueKeys(table, create.elements, tokens);
    for (IndexText index : indexes()) {
      if (index.tokens.get(1).is("UNIQUE")) {
        check.checkUnique(
            table,
            "The unique index " + index.logical(),
            index.columns,
            index.parts,
            index.tokens.all(),
            index.tokens);
      }
    }
  }

  /** The first statement with other foreign keys in place of those to one parent. */
  public String withForeignKeys(ObjectName parent, List<String> clauses) throws SQLException {
    Edits edits = new Edits(tokens);
    references().stream()
        .filter(key -> key.parent().get(key.parent().size() - 1).equalsIgnoreCase(parent.name()))
        .forEach(key -> create.elements.remove(key, edits));
    return edits
        .replace(
            Span.at(ShowCreate.closing(tokens)),
            clauses.stream().map(clause -> ", " + clause).collect(joining()) + ")")
        .render();
  }

  /**
   * Makes the same table on a new shard.
   *
   * @param keys receives the statements that add its foreign keys, to be run once all tables exist
   */
  public List<String> copy(List<String> keys) {
    List<String> copy = new ArrayList<>(statements);
    if (context.ddl().definitionEditor() == null) {
      Edits edits = new Edits(tokens);
      for (Constraint key : references()) {
        create.elements.remove(key, edits);
        keys.add("ALTER TABLE " + name.quoted(syntax) + " ADD " + tokens.text(key.span()));
      }
      copy.set(0, edits.render());
    }
    return copy;
  }

  /** The statements that create the stand-in on a shard other than shard 0. */
  public List<String> standIn(Table table) throws SQLException {
    String quoted = name.quoted(syntax);
    List<String> all = new ArrayList<>(List.of(create(quoted, table, false)));
    all.addAll(indexes(quoted, syntax::quoteName));
    all.addAll(context.guard(name));
    return all;
  }
}
