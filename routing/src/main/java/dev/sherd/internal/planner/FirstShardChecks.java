package dev.sherd.internal.planner;

import dev.sherd.internal.analysis.Namespace;
import dev.sherd.internal.catalog.Catalog;
import dev.sherd.internal.catalog.ForeignKey;
import dev.sherd.internal.catalog.IdentitySequences;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Token;
import dev.sherd.internal.sql.Tokens;
import java.sql.SQLException;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** Refuses what would go wrong in a statement that shard 0 gets as it is. */
public final class FirstShardChecks {
  private FirstShardChecks() {}

  /**
   * For a statement that goes to shard 0, where such a sequence has neither an object nor a value.
   */
  public static void requireNoIdentitySequence(Tokens tokens, Namespace namespace)
      throws SQLException {
    Catalog catalog = namespace.catalog();
    for (int i = 0;
        i < tokens.size() && namespace.dialect().has(Dialect.Trait.IDENTITY_SEQUENCES);
        i++) {
      Token token = tokens.get(i);
      boolean names =
          token.isName() || (token.kind() == Token.Kind.STRING && tokens.get(i + 1).is("::"));
      if ((names && IdentitySequences.named(tokens.name(i), catalog.tables()) != null)
          || (token.is("LAST_VALUE")
              && tokens.words(tokens.all()).contains(" PG_SEQUENCES")
              && !catalog.entries().isEmpty())) {
        throw SqlState.REFUSED.error(
            "Sherd keeps its sequences' values itself, and the backend has no object for that of an identity column. Use nextval, currval, setval or ALTER SEQUENCE.");
      }
    }
  }

  /**
   * Sherd would not see a write that reaches the table of one of its foreign keys by another name.
   */
  public static void requireNoRelative(Tokens write, Namespace namespace) throws SQLException {
    Catalog catalog = namespace.catalog();
    Set<ObjectName> watched = new LinkedHashSet<>();
    for (Table child : catalog.tables()) {
      child.foreignKeys().stream()
          .filter(ForeignKey::bySherd)
          .forEach(key -> watched.addAll(List.of(child.name(), key.parent())));
    }
    for (ObjectName name : watched) {
      Table listed = catalog.table(name);
      for (String relative :
          listed != null && listed.hasStandIn()
              ? List.<String>of()
              : namespace.describer().relatives(name)) {
        boolean followed =
            catalog.writeDependencies().watchedReferrers(name).isEmpty()
                && catalog.tables().stream()
                    .anyMatch(
                        table ->
                            table.name().name().equals(relative)
                                && table.keyedParts().contains(name));
        for (int i = 0; i < write.size() && !followed; i++) {
          if (write.get(i).isName() && write.name(i).equals(relative)) {
            throw SqlState.REFUSED.error(
                relative
                    + " shares rows with "
                    + name
                    + ", whose foreign key Sherd enforces. Change the rows through "
                    + name
                    + ".");
          }
        }
      }
    }
  }
}
