package dev.sherd.internal.ddl.table;

import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.ddl.change.DdlContext;
import dev.sherd.internal.sql.Span;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.TokenReader;
import dev.sherd.internal.sql.Tokens;
import java.sql.SQLException;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The clauses that tie a table to another's rows or columns, such as INHERITS. The backend would
 * tie it to an empty stand-in.
 */
public final class OtherTables {
  private static final Pattern BEFORE =
      Pattern.compile(
          ".*( (INHERITS|UNION|UNION =) \\([^)]*| (INHERIT|ATTACH PARTITION|PARTITION OF|WITH TABLE|CONVERT TABLE|[(,] LIKE))");

  private OtherTables() {}

  /** Looks at the tokens from the given one on. */
  public static void requireNoneDistributed(
      Tokens tokens, int from, @Nullable Table altered, DdlContext context) throws SQLException {
    TokenReader in = new TokenReader(tokens);
    for (int i = from; i < tokens.size(); i++) {
      in.moveTo(i);
      if (tokens.get(i).isName()
          && tokens.get(i - 1).word().matches("[(,]|INHERIT|PARTITION|OF|TABLE|LIKE")
          && BEFORE.matcher(tokens.words(new Span(Math.max(from, i - 40), i))).matches()) {
        // A new table brings no rows that a foreign key has not checked.
        boolean isNew = altered == null;
        requireAlone(context.namespace().table(in.qualifiedName()), isNew, context);
        requireAlone(altered, isNew, context);
      }
    }
  }

  private static void requireAlone(@Nullable Table table, boolean isNew, DdlContext context)
      throws SQLException {
    if (table != null
        && (table.hasStandIn()
            || (!isNew
                && !context.catalog().writeDependencies().foreignKeyColumns(table).isEmpty()))) {
      throw SqlState.REFUSED.error(
          "The backend's own inheritance, partitioning and LIKE cannot use "
              + table.name()
              + ", which is distributed or has a foreign key that Sherd enforces. Make the tables SINGLE.");
    }
  }
}
