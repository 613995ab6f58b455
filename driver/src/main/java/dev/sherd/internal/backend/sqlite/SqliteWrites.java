package dev.sherd.internal.backend.sqlite;

import static java.util.Objects.requireNonNull;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.sherd.internal.backend.CachedStatements;
import dev.sherd.internal.backend.WriteRules;
import dev.sherd.internal.catalog.Index;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.error.SqlWork;
import dev.sherd.internal.plan.text.ShardSql;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.regex.Pattern;

/** SQLite's writes. */
final class SqliteWrites implements WriteRules {
  /** OR FAIL keeps the rows before an error, and an open RETURNING result prevents a commit. */
  private static final Pattern NEEDS_AUTO_COMMIT =
      Pattern.compile("(?i)(?<![\\w$])(FAIL|RETURNING)(?![\\w$])");

  /** LIKE would depend on the pragma case_sensitive_like. */
  private static final String ONLY_ADDS =
      "SELECT max(instr(upper(sql), 'IGNORE') + instr(upper(sql), 'REPLACE')) = 0 FROM sqlite_master WHERE tbl_name = ?";

  /** By identity, since each version of the catalog has its own tables. */
  private final Cache<Table, Boolean> onlyAdds = Caffeine.newBuilder().weakKeys().build();

  @Override
  public boolean batchKeepsEarlierEntries() {
    return true;
  }

  /**
   * SQLite journals each statement on a table with triggers, as Sherd's have, so fewer statements
   * are much faster. But a constraint can say ON CONFLICT IGNORE, and so skip a row, or REPLACE,
   * and so delete one.
   */
  @Override
  public boolean combinesBatchRows(Table table, SqlWork<CachedStatements> shard)
      throws SQLException {
    Boolean known = onlyAdds.getIfPresent(table);
    if (known == null) {
      ShardSql query = ShardSql.of(0, ONLY_ADDS, table.base().name());
      known = requireNonNull(shard.run().first(query, row -> row.getBoolean(1)));
      onlyAdds.put(table, known);
    }
    return known;
  }

  @Override
  public boolean canRunInTransaction(String sql, int fetchSize) {
    return !NEEDS_AUTO_COMMIT.matcher(sql).find();
  }

  /** The rowid first, then the indexes from last to first. */
  @Override
  public List<Index> conflictOrder(Table table, List<Index> keys) {
    List<Index> order = new ArrayList<>(keys);
    Collections.reverse(order);
    order.sort(Comparator.comparing(key -> !isRowid(table, key)));
    return order;
  }

  private static boolean isRowid(Table table, Index key) {
    return key.kind() == Index.Kind.PRIMARY
        && key.columns().size() == 1
        && table.column(key.columns().get(0)).type().equalsIgnoreCase("integer");
  }

  @Override
  public boolean countsReplacedRows() {
    return false;
  }

  @Override
  public String asPrimaryKeyViolation(String message) {
    return message.replace(
        "[SQLITE_CONSTRAINT_UNIQUE] A UNIQUE", "[SQLITE_CONSTRAINT_PRIMARYKEY] A PRIMARY KEY");
  }
}
