package dev.sherd.internal.ddl.table;

import dev.sherd.internal.analysis.Namespace;
import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.IdentitySequences;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.ddl.change.DdlContext;
import dev.sherd.internal.ddl.change.TableFacts;
import dev.sherd.internal.ddl.parse.Layout;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.sql.Span;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.sql.TokenReader;
import dev.sherd.internal.sql.Tokens;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * PostgreSQL's {@code LIKE t} among the columns of a new table, where Sherd lists {@code t}. The
 * backend works the definition out from the stand-in, and Sherd adds the defaults that it supplies.
 *
 * @param plain the statement without Sherd's clauses
 */
public record LikeClause(
    ObjectName name, String plain, String layout, Map<Table, Set<String>> originals) {
  /** Null for any other statement. */
  public static @Nullable LikeClause read(Tokens tokens, Namespace namespace) throws SQLException {
    TokenReader in = new TokenReader(tokens);
    if (!namespace.dialect().has(Dialect.Trait.SCHEMAS)
        || !tokens.words(new Span(0, 4)).matches(" CREATE( \\w+){0,2} TABLE.*")) {
      return null;
    }
    in.skipPast("TABLE");
    in.accept("IF", "NOT", "EXISTS");
    ObjectName name = namespace.forCreation(in.qualifiedName());
    Map<Table, Set<String>> originals = new LinkedHashMap<>();
    for (boolean more = in.accept("("); more; more = in.accept(",")) {
      if (in.accept("LIKE") && namespace.listed(in.qualifiedName()) instanceof Table table) {
        originals.put(table, included(in));
      }
      in.skipElement();
    }
    if (name == null || originals.isEmpty()) {
      return null;
    }
    in.expect(")");
    while (!in.atEnd() && !Layout.startsAt(in)) {
      in.skip();
    }
    return new LikeClause(
        name,
        tokens.text(in.since(0)),
        tokens.text(new Span(in.position(), tokens.size())),
        originals);
  }

  private static Set<String> included(TokenReader in) throws SQLException {
    Set<String> included = new HashSet<>();
    while (in.acceptAny("INCLUDING", "EXCLUDING")) {
      Set<String> named =
          in.sees("ALL") ? Set.of("DEFAULTS", "IDENTITY") : Set.of(in.peek().word());
      if (in.peek(-1).is("INCLUDING")) {
        included.addAll(named);
      } else {
        included.removeAll(named);
      }
      in.next();
    }
    return included;
  }

  /**
   * The statements that give the new table the keys and defaults which Sherd fills in the
   * originals.
   */
  public List<String> generatedColumns(Syntax syntax) {
    List<String> statements = new ArrayList<>();
    originals.forEach(
        (table, included) -> {
          for (Column column : table.visibleColumns()) {
            Column.Identity identity = column.identity();
            String alter =
                "ALTER TABLE " + name.quoted(syntax) + " ALTER " + syntax.quoteName(column.name());
            if (identity != null && !identity.serial()) {
              statements.addAll(
                  included.contains("IDENTITY")
                      ? List.of(
                          alter
                              + " ADD"
                              + ShowCreate.identity(identity.with(identity.sequence().restarted())))
                      : List.of());
            } else if (column.generated() && included.contains("DEFAULTS")) {
              statements.add(
                  alter
                      + " SET DEFAULT "
                      + (identity == null
                          ? column.defaultSql()
                          : "nextval("
                              + syntax.quoteString(
                                  table
                                      .name()
                                      .sibling(IdentitySequences.name(table.name(), column.name()))
                                      .quoted(syntax))
                              + ")"));
            }
          }
        });
    return statements;
  }

  /**
   * The statements that create the table through Sherd, once shard 0 alone has made it from {@link
   * #plain}.
   */
  public List<String> statements(DdlContext context) throws SQLException {
    List<String> statements = new ArrayList<>(context.definition(name));
    TokenReader in = new TokenReader(context.namespace().lex(plain));
    in.skipTo("(");
    in.skip();
    statements.set(
        0,
        statements
                .get(0)
                .replaceFirst(
                    "^CREATE", in.tokens().get(1).is("UNLOGGED") ? "CREATE UNLOGGED" : "CREATE")
            + " "
            + in.tokens().text(new Span(in.position(), in.tokens().size()))
            + " "
            + layout);
    statements.addAll(generatedColumns(context.syntax()));
    statements.addAll(TableFacts.on(name.quoted(context.syntax()), context.facts(name).comments()));
    return statements;
  }
}
