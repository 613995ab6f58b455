package dev.sherd.internal.ddl.table;

import dev.sherd.internal.analysis.Namespace;
import dev.sherd.internal.catalog.Entry;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.ddl.change.DdlContext;
import dev.sherd.internal.dialect.ConstraintKind;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.sql.Edits;
import dev.sherd.internal.sql.Span;
import dev.sherd.internal.sql.TokenReader;
import dev.sherd.internal.sql.Tokens;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** MariaDB's and MySQL's {@code CREATE TABLE a LIKE b}. The copy gets the original's layout. */
public record CreateTableLike(ObjectName name, boolean ifAbsent, Table original) {
  /** Null for any other statement, and if the original is only shard 0's. */
  public static @Nullable CreateTableLike read(Tokens tokens, Namespace namespace)
      throws SQLException {
    TokenReader in = new TokenReader(tokens);
    if (!namespace.dialect().has(Dialect.Trait.INLINE_INDEXES) || !in.accept("CREATE", "TABLE")) {
      return null;
    }
    boolean ifAbsent = in.accept("IF", "NOT", "EXISTS");
    ObjectName name = namespace.forCreation(in.qualifiedName());
    boolean enclosed = in.accept("(", "LIKE");
    if (name == null || !(enclosed || in.accept("LIKE"))) {
      return null;
    }
    Entry original = namespace.listed(in.qualifiedName());
    return original instanceof Table table && (!enclosed || in.accept(")")) && in.atEnd()
        ? new CreateTableLike(name, ifAbsent, table)
        : null;
  }

  /** The CREATE TABLE, and then those of its global indexes. Empty if there is nothing to do. */
  public List<String> statements(DdlContext context) throws SQLException {
    if (ifAbsent && ObjectNames.exists(name, context)) {
      return List.of();
    }
    Table fresh =
        original
            .withColumns(original.columns().stream().map(DropTable::restarted).toList())
            .withKeys(original.indexes(), List.of());
    List<String> statements = new ArrayList<>();
    for (String sql : ShowCreate.statements(fresh, context)) {
      statements.add(
          forCopy(
              context.namespace().lex(sql), context.ddl().hasSchemaWideName(ConstraintKind.CHECK)));
    }
    return statements;
  }

  /** A copy has no foreign keys and no next key, and its checks may need names of their own. */
  private String forCopy(Tokens sql, boolean freshNames) throws SQLException {
    Edits edits = new Edits(sql);
    TokenReader in = new TokenReader(sql);
    in.skipPast(sql.get(1).is("TABLE") ? "TABLE" : "ON");
    int start = in.position();
    in.qualifiedName();
    edits.replace(in.since(start), name.quoted(sql.syntax()));
    for (int i = in.position(); i < sql.size(); i++) {
      in.moveTo(i);
      if (in.accept("AUTO_INCREMENT", "=")) {
        edits.replace(new Span(i, i + 3), "");
      } else if (in.accept(",", "CONSTRAINT") && in.peek(1).is("FOREIGN")) {
        in.skipElement();
        edits.replace(in.since(i), "");
      } else if (sql.get(i).is("CONSTRAINT") && sql.get(i + 2).is("CHECK") && freshNames) {
        edits.replace(new Span(i, i + 2), "");
      }
    }
    return edits.render();
  }
}
