package dev.sherd.internal.planner.rewrite;

import dev.sherd.internal.analysis.Binding;
import dev.sherd.internal.analysis.Block;
import dev.sherd.internal.analysis.ColumnRef;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Tokens;
import dev.sherd.internal.syntax.Expr;
import java.sql.SQLException;
import java.util.List;

/**
 * Whether a row matches is its own affair, but its score depends on all rows of its physical table.
 * So a table of several may be searched only for whether rows match.
 */
public final class FullTextSearches {
  private FullTextSearches() {}

  public static void requireNoScore(Binding binding) throws SQLException {
    Tokens tokens = binding.tokens();
    for (Expr.Call call : binding.calls()) {
      String words = call.isFullTextSearch() ? tokens.words(call.span()) : "";
      for (ColumnRef column :
          words.contains(" AGAINST") ? binding.columnsIn(call.span()) : List.<ColumnRef>of()) {
        Table table = column.source().table();
        if (table != null
            && (table.keyed() || table.partitioning() != null)
            && (words.contains(" EXPANSION")
                || !isCondition(call, tokens)
                || (!words.contains(" BOOLEAN") && takesBest(column.source().block())))) {
          throw SqlState.REFUSED.error(
              "The relevance of a MATCH depends on all rows of "
                  + table.name()
                  + ", and each shard has only some. Use it as a condition, with an ORDER BY before any LIMIT, or make the table SINGLE or BROADCAST.");
        }
      }
    }
  }

  private static boolean isCondition(Expr.Call call, Tokens tokens) {
    int end = call.span().to();
    String before = tokens.get(call.span().from() - 1).word();
    if (tokens.get(end).is(">") && tokens.get(end + 1).text().equals("0")) {
      return before.matches("[A-Z]+|[,(]") && !tokens.get(end + 2).word().matches("[-+*/%]");
    }
    int depth = 0;
    while (tokens.get(call.span().from() - 1 - depth).is("(") && tokens.get(end + depth).is(")")) {
      depth++;
    }
    return tokens.get(call.span().from() - 1 - depth).word().matches("WHERE|ON|AND|OR|NOT|WHEN")
        && tokens.get(end + depth).word().matches("(?!BETWEEN|IN$|DIV|MOD)[A-Z]*|\\)");
  }

  /** With no ORDER BY, the server returns the most relevant rows first. */
  private static boolean takesBest(Block block) {
    return block.limits() && !block.isSorted();
  }
}
