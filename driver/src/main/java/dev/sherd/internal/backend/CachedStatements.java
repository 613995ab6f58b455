package dev.sherd.internal.backend;

import dev.sherd.internal.plan.text.ShardSql;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** A physical connection with its cache of prepared statements, for SQL that runs often. */
public interface CachedStatements {
  boolean inTransaction();

  PreparedStatement prepare(ShardSql sql) throws SQLException;

  void giveBack(ShardSql sql, PreparedStatement statement) throws SQLException;

  <T> @Nullable T first(ShardSql sql, Values.Reader<T> reader) throws SQLException;

  void update(ShardSql sql) throws SQLException;
}
