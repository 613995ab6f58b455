package dev.sherd.internal.planner.write;

import dev.sherd.internal.analysis.Namespace;
import dev.sherd.internal.catalog.Entry;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.sql.Token;
import dev.sherd.internal.sql.Tokens;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.Stream;

/** Tells whether a statement could involve a collation other than the database's default. */
final class CollationCheck {
  private CollationCheck() {}

  static boolean mayMatter(Tokens tokens, Namespace namespace) throws SQLException {
    for (int i = 0; i < tokens.size(); i++) {
      Token before = tokens.get(i - 1);
      if (tokens.get(i).is("COLLATE")) {
        return true;
      }
      if (tokens.get(i).isName()
          && (before.word().matches("FROM|JOIN|USING|INTO|UPDATE|ONLY")
              || namespace.catalog().lists(tokens.name(i)))) {
        List<String> name =
            before.is(".") ? List.of(tokens.name(i - 2), tokens.name(i)) : List.of(tokens.name(i));
        Stream<Table> tables =
            namespace.listed(name) instanceof Entry.View
                ? namespace.catalog().tables().stream()
                : Stream.ofNullable(namespace.table(name));
        if (tables
            .flatMap(table -> table.columns().stream())
            .anyMatch(column -> !column.collation().matches("|default"))) {
          return true;
        }
      }
    }
    return false;
  }
}
