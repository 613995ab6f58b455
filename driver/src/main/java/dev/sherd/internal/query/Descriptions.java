package dev.sherd.internal.query;

import dev.sherd.internal.exec.Rows;
import dev.sherd.internal.exec.StatementContext;
import dev.sherd.internal.plan.text.ShardSql;
import dev.sherd.internal.pool.ShardConnection;
import dev.sherd.internal.result.ColumnInfo;
import java.sql.PreparedStatement;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Asks a shard for a statement's result columns, without running it. */
public final class Descriptions {
  private Descriptions() {}

  /** Null if it returns no rows. */
  public static @Nullable List<ColumnInfo> of(ShardSql sql, StatementContext execution)
      throws SQLException {
    ShardConnection connection = execution.session().peek(sql.shard());
    return connection.find(
        physical -> {
          try (PreparedStatement statement = physical.prepareStatement(sql.sql())) {
            connection.bind(statement, sql);
            ResultSetMetaData columns = execution.backend().describe(statement);
            return columns == null || width(columns) == 0
                ? null
                : Rows.columnsOf(columns).stream().map(execution.shards()::logical).toList();
          }
        });
  }

  /** sqlite-jdbc throws where there are no columns. */
  private static int width(ResultSetMetaData columns) {
    try {
      return columns.getColumnCount();
    } catch (SQLException none) {
      return 0;
    }
  }
}
