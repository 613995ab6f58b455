package dev.sherd.internal.jdbc;

import dev.sherd.internal.backend.ApiHost;
import dev.sherd.internal.backend.SessionEffect;
import dev.sherd.internal.backend.Setting;
import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.engine.BulkLoad;
import dev.sherd.internal.pool.ShardConnection;
import dev.sherd.internal.transaction.Access;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Serves an interface of the backend's own driver, under the connection's lock. */
record ConnectionApiHost(LogicalConnection connection) implements ApiHost {
  @Override
  public <T extends @Nullable Object> T onShardZero(Use use, Call<T> work) throws SQLException {
    return connection.<T>ask(
        session -> {
          if (use == Use.WRITES) {
            session.startStatement();
          }
          ShardConnection shard =
              use == Use.WRITES ? session.connection(0, Access.WRITE) : session.peek(0);
          session.allowFor(use == Use.PINS ? SessionEffect.KEEPS_STATE : SessionEffect.NONE, shard);
          try {
            shard.flush();
            return work.on(shard.connection());
          } catch (SQLException e) {
            throw session.transactions().failed(shard.explain(e, List.of()));
          }
        });
  }

  @Override
  public void configure(Setting setting) throws SQLException {
    connection.tell(session -> session.settings().configure(setting));
  }

  @Override
  public List<String> storedColumns(List<String> table) throws SQLException {
    return connection
        .lock
        .call(() -> BulkLoad.table(connection.engine(), table))
        .visibleColumns()
        .stream()
        .filter(column -> !column.computed())
        .map(Column::name)
        .toList();
  }

  @Override
  public Load load(List<String> table, List<String> columns) throws SQLException {
    BulkLoad load = connection.lock.call(() -> new BulkLoad(connection.engine(), table, columns));
    return new Load() {
      @Override
      public void add(@Nullable String[] row) throws SQLException {
        if (load.isFull()) {
          connection.tell(session -> load.sendPart());
        }
        load.add(row);
      }

      @Override
      public long finish() throws SQLException {
        return connection.ask(session -> load.finish());
      }

      @Override
      public void cancel() throws SQLException {
        connection.lock.run(load::cancel);
      }
    };
  }
}
