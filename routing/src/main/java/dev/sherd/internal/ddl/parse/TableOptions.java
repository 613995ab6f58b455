package dev.sherd.internal.ddl.parse;

import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.sql.TokenReader;
import dev.sherd.internal.sql.Tokens;
import dev.sherd.internal.sql.Words;
import java.sql.SQLException;
import java.util.Set;

/**
 * Reads the options of a table that mean the same for each physical table, and nothing to Sherd.
 */
public final class TableOptions {
  /** Each has one value, or a list in parentheses. */
  private static final Set<String> WITH_VALUE =
      Words.of(
"""
ALGORITHM AUTOEXTEND_SIZE AVG_ROW_LENGTH CHARSET CHECKSUM COLLATE COMPRESSION DELAY_KEY_WRITE
ENCRYPTED ENCRYPTION ENCRYPTION_KEY_ID ENGINE_ATTRIBUTE KEY_BLOCK_SIZE LOCK MAX_ROWS MIN_ROWS
PACK_KEYS PAGE_CHECKSUM PAGE_COMPRESSED PAGE_COMPRESSION_LEVEL ROW_FORMAT STATS_AUTO_RECALC
STATS_PERSISTENT STATS_SAMPLE_PAGES STORAGE TABLESPACE TRANSACTIONAL USING
""");

  /** The others keep their rows elsewhere, so that all physical tables would show the same. */
  private static final Set<String> ENGINES =
      Words.of("innodb myisam aria memory heap rocksdb archive");

  private TableOptions() {}

  /** Reads one. False, with nothing read, for any other. */
  public static boolean accept(TokenReader in) throws SQLException {
    int start = in.position();
    in.accept("DEFAULT");
    if (in.acceptAny("STRICT", "FORCE")
        || in.accept("WITHOUT", "OIDS")
        || in.accept("WITHOUT", "ROWID")) {
      return true;
    }
    boolean engine = in.accept("ENGINE");
    boolean known =
        engine
            || in.accept("CHARACTER", "SET")
            || in.accept("OWNER", "TO")
            || in.accept("DATA", "DIRECTORY")
            || in.acceptAny(WITH_VALUE.toArray(String[]::new))
            || (in.peek(1).is("(") && in.acceptAny("WITH", "SET", "RESET"));
    in.accept("=");
    if (known
        && !in.atEnd()
        && (!engine || ENGINES.contains(Syntax.lowerAscii(in.tokens().name(in.position()))))) {
      in.skip();
      return true;
    }
    in.moveTo(start);
    return false;
  }

  /** For a clause whose effect on a distributed table Sherd does not know. */
  public static SQLException unknown(Tokens tokens, int at, ObjectName table) {
    return SqlState.REFUSED.error(
        "Sherd does not know what "
            + tokens.get(at).text()
            + " at "
            + tokens.position(at)
            + " would mean for the distributed table "
            + table
            + ". Leave it out, or make the table SINGLE.");
  }
}
