package dev.sherd.internal.analysis;

import dev.sherd.internal.catalog.Catalog;
import dev.sherd.internal.catalog.Entry;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.Sequence;
import dev.sherd.internal.catalog.SystemView;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.dialect.Dialect.Trait;
import dev.sherd.internal.dialect.FunctionKind;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.sql.TokenReader;
import dev.sherd.internal.sql.Tokens;
import dev.sherd.internal.syntax.Expr;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What names mean on one connection.
 *
 * @param searchPath the schemas in which an unqualified name is sought; never empty
 */
public record Namespace(
    Catalog catalog, Dialect dialect, List<String> searchPath, Describer describer) {
  public Syntax syntax() {
    return dialect.syntax();
  }

  public Tokens lex(String sql) throws SQLException {
    return Tokens.of(sql, syntax());
  }

  /** The table, view or sequence that the catalog lists under this name. */
  public @Nullable Entry listed(List<String> name) throws SQLException {
    if (!catalog.lists(name.get(name.size() - 1))) {
      return null;
    }
    List<ObjectName> candidates = candidates(name);
    for (int i = 0; i < candidates.size(); i++) {
      Entry entry = catalog.entry(candidates.get(i));
      if (entry != null && !(entry instanceof Entry.Vacated)) {
        return firstDescribed(candidates.subList(0, i), true) == null ? entry : null;
      }
    }
    return null;
  }

  /** A listed table, or else one of shard 0. */
  public @Nullable Table table(List<String> name) throws SQLException {
    SystemView view = SystemView.named(name);
    if (view != null) {
      return view.table();
    }
    return listed(name) instanceof Table table
        ? table
        : firstDescribed(candidates(name), name.size() == 1);
  }

  /** As {@link #table}, for a table that must exist. */
  public Table requireTable(List<String> name) throws SQLException {
    Table table = table(name);
    if (table == null) {
      throw SqlState.UNKNOWN_TABLE.error("There is no table " + String.join(".", name) + ".");
    }
    return table;
  }

  /** The listed table whose rows are of this type; null for any other type. */
  public @Nullable Table rowType(String type) throws SQLException {
    TokenReader in = new TokenReader(lex(type));
    List<String> name =
        in.peek().isName() && syntax().has(Syntax.Feature.WHOLE_ROW_REFERENCES)
            ? in.qualifiedName()
            : null;
    return name != null && in.atEnd() && listed(name) instanceof Table table ? table : null;
  }

  public Sequence sequence(List<String> name) throws SQLException {
    if (listed(name) instanceof Sequence sequence) {
      return sequence;
    }
    throw SqlState.UNKNOWN_OBJECT.error(
        "There is no sequence " + String.join(".", name) + ". Create it with CREATE SEQUENCE.");
  }

  /** The name that a new object gets, or null if it lies in another database. */
  public @Nullable ObjectName forCreation(List<String> name) {
    List<ObjectName> candidates = candidates(name);
    return candidates.isEmpty() ? null : candidates.get(0);
  }

  public FunctionKind functionKind(Expr.Call call) throws SQLException {
    FunctionKind kind = dialect.functionKind(call);
    return kind == FunctionKind.UNKNOWN ? describer.functionKind(call.name()) : kind;
  }

  public List<ObjectName> candidates(List<String> name) {
    String last = name.get(name.size() - 1);
    int databaseParts = name.size() - (dialect.has(Trait.SCHEMAS) ? 2 : 1);
    if (databaseParts > 1 || (databaseParts == 1 && !dialect.isOwnDatabase(name.get(0)))) {
      return List.of();
    }
    if (databaseParts >= 0 && dialect.has(Trait.SCHEMAS)) {
      return List.of(new ObjectName(name.get(databaseParts), last));
    }
    return searchPath.stream().map(schema -> new ObjectName(schema, last)).toList();
  }

  private @Nullable Table firstDescribed(List<ObjectName> candidates, boolean unqualified)
      throws SQLException {
    for (ObjectName candidate : candidates) {
      Table table =
          unqualified ? describer.describeUnqualified(candidate) : describer.describe(candidate);
      if (table != null) {
        return table;
      }
    }
    return null;
  }
}
