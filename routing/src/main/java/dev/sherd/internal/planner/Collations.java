package dev.sherd.internal.planner;

import dev.sherd.internal.analysis.Namespace;
import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.sql.Token;
import dev.sherd.internal.sql.Tokens;
import java.sql.SQLException;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Tells whether a PostgreSQL statement is free of collations other than the database's. */
final class Collations {
  private Collations() {}

  static boolean mayMatter(Tokens tokens, Namespace namespace) throws SQLException {
    Set<String> names = new HashSet<>();
    Set<String> collated = new HashSet<>();
    boolean star = false;
    for (int i = 0; i < tokens.size(); i++) {
      Token before = tokens.get(i - 1);
      star |= tokens.get(i).is("*") && !before.is("(");
      if (tokens.get(i).isName()) {
        names.add(tokens.name(i));
        Table table = null;
        if (before.word().matches("FROM|JOIN|USING|INTO|UPDATE|ONLY")
            || namespace.catalog().lists(tokens.name(i))) {
          table =
              namespace.table(
                  before.is(".")
                      ? List.of(tokens.name(i - 2), tokens.name(i))
                      : List.of(tokens.name(i)));
        }
        for (Column column : table == null ? List.<Column>of() : table.columns()) {
          if (!column.collation().matches("|default")) {
            collated.add(column.name());
          }
        }
      }
    }
    return names.contains("collate")
        || (star ? !collated.isEmpty() : !Collections.disjoint(names, collated));
  }
}
