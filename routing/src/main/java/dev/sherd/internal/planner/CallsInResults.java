package dev.sherd.internal.planner;

import dev.sherd.internal.analysis.Binding;
import dev.sherd.internal.analysis.Block;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.sql.Edits;
import dev.sherd.internal.sql.Tokens;
import dev.sherd.internal.syntax.Dml;
import dev.sherd.internal.syntax.Expr;
import dev.sherd.internal.syntax.Query;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/** Keeps what depends on the text of a result column, before a routine's call in it is replaced. */
final class CallsInResults {
  private CallsInResults() {}

  /** Gives such a column its label, and has ORDER BY and GROUP BY name it by its position. */
  static Binding pin(Binding binding) throws SQLException {
    if (!(binding.statement() instanceof Query query)) {
      return binding;
    }
    Tokens tokens = binding.tokens();
    Edits edits = new Edits(tokens);
    Block top = binding.firstBlock(query.body());
    List<Dml.Item> items = top == null ? List.of() : top.items();
    List<Expr> keys = new ArrayList<>();
    if (query.body() instanceof Query.Select select
        && items.stream().noneMatch(item -> item.expr() instanceof Expr.Star)) {
      keys.addAll(select.groupBy());
      query.paging().order().forEach(order -> keys.add(order.expr()));
    }
    for (int i = 0; i < items.size(); i++) {
      Dml.Item item = items.get(i);
      String text = tokens.text(item.expr().span());
      if (binding.namespace().catalog().routineCall(binding.namespace().lex(text)) < 0) {
        continue;
      }
      if (item.alias() == null && binding.dialect().has(Dialect.Trait.LABELS_ARE_TEXT)) {
        edits.append(
            item.span(), " AS " + binding.syntax().quoteName(text.replaceAll("\\?\\d+", "?")));
      }
      for (Expr key : List.copyOf(keys)) {
        if (tokens.text(key.span()).equals(text)) {
          edits.replace(key.span(), Integer.toString(i + 1));
          keys.remove(key);
        }
      }
    }
    return edits.isEmpty() ? binding : Binding.of(edits.render(), binding.namespace());
  }
}
