package dev.sherd.benchmarks.tpch;

import io.trino.tpch.TpchColumn;
import io.trino.tpch.TpchEntity;
import io.trino.tpch.TpchTable;
import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.LocalDate;
import java.util.Collections;
import java.util.List;
import java.util.function.UnaryOperator;

/** Creates the tables in an empty database or cluster, and fills them with generated rows. */
record Loader(Dialect dialect, double scale) {
  private static final int BATCH = 5000;

  void load(Connection plain) throws SQLException {
    load(plain, table -> "");
  }

  void load(Connection sherd, Layout layout) throws SQLException {
    load(sherd, layout::clauses);
  }

  private void load(Connection connection, UnaryOperator<String> clauses) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      for (TpchTable<?> table : TpchTable.getTables()) {
        statement.execute(Schema.createTable(table) + " " + clauses.apply(table.getTableName()));
        connection.setAutoCommit(false);
        fill(connection, table);
        connection.setAutoCommit(true);
      }
      for (String sql : Schema.afterLoading()) {
        statement.execute(sql);
      }
    }
  }

  private <E extends TpchEntity> void fill(Connection connection, TpchTable<E> table)
      throws SQLException {
    List<TpchColumn<E>> columns = table.getColumns();
    String marks = String.join(", ", Collections.nCopies(columns.size(), "?"));
    try (PreparedStatement insert =
        connection.prepareStatement(
            "INSERT INTO " + table.getTableName() + " VALUES (" + marks + ")")) {
      int rows = 0;
      for (E row : table.createGenerator(scale, 1, 1)) {
        for (int i = 0; i < columns.size(); i++) {
          insert.setObject(i + 1, value(columns.get(i), row));
        }
        insert.addBatch();
        if (++rows % BATCH == 0) {
          insert.executeBatch();
          connection.commit();
        }
      }
      insert.executeBatch();
      connection.commit();
    }
  }

  private <E extends TpchEntity> Object value(TpchColumn<E> column, E row) {
    return switch (column.getType().getBase()) {
      case IDENTIFIER -> column.getIdentifier(row);
      case INTEGER -> column.getInteger(row);
      case DATE -> dialect.parameter(LocalDate.ofEpochDay(column.getDate(row)));
      case DOUBLE -> BigDecimal.valueOf(Math.round(column.getDouble(row) * 100), 2);
      case VARCHAR -> column.getString(row);
    };
  }
}
