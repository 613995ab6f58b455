package dev.sherd.internal.advisor;

import dev.sherd.internal.catalog.Distribution;
import dev.sherd.internal.sql.Syntax;

/**
 * The layout that is proposed for one table.
 *
 * @param colocatesKey whether its counted key should be COLOCATED
 * @param reason whole sentences
 */
record Choice(Profile profile, Distribution distribution, boolean colocatesKey, String reason) {
  boolean isHashed() {
    return distribution.kind() == Distribution.Kind.HASH;
  }

  String clauses(Syntax syntax) {
    Profile.CountedKey key = colocatesKey ? profile.countedKey() : null;
    return "DISTRIBUTED BY "
        + distribution.clause(name -> plain(name, syntax))
        + (key == null
            ? ""
            : ", ALTER COLUMN %s SET GENERATED %s AS IDENTITY (COLOCATED)"
                .formatted(plain(key.column(), syntax), key.always() ? "ALWAYS" : "BY DEFAULT"));
  }

  /** Only Sherd reads these statements, so a word that the backend reserves needs no quotes. */
  static String plain(String name, Syntax syntax) {
    return name.matches("(?!if$|only$|column$)[a-z_][a-z0-9_]*") ? name : syntax.quoteName(name);
  }
}
