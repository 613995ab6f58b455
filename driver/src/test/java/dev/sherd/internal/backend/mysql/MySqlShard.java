package dev.sherd.internal.backend.mysql;

import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.backend.Parameters;
import dev.sherd.internal.backend.Storage;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.config.ClusterConfig;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.dialect.Evaluator;
import dev.sherd.internal.dialect.ValueType;
import dev.sherd.internal.plan.text.ShardSql;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.sql.Argument.Fetched;
import dev.sherd.internal.sql.Argument.Literal;
import dev.sherd.testing.Backend;
import dev.sherd.testing.Databases;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Properties;
import java.util.TimeZone;

/** One MariaDB or MySQL database behind a started backend, with no cluster around it. */
final class MySqlShard implements Evaluator, AutoCloseable {
  final MySqlBackend backend;
  final Connection connection;
  final Dialect dialect;
  final Storage storage;
  final Databases databases;
  int roundTrips;

  private final TimeZone formerZone = TimeZone.getDefault();

  MySqlShard(Backend server) throws Exception {
    this(server, "", TimeZone.getDefault().getID());
  }

  MySqlShard(Backend server, String options, String jvmZone) throws Exception {
    databases = server.createDatabases(2);
    TimeZone.setDefault(TimeZone.getTimeZone(jvmZone));
    backend = backend(options);
    connection = backend.connect(1);
    dialect = backend.start(connection);
    storage = backend.storage();
  }

  MySqlBackend backend(String options) throws SQLException {
    return new MySqlBackend(
        ClusterConfig.parse(databases.sherdUrl("{0..1}") + options, new Properties()));
  }

  void execute(String... statements) throws SQLException {
    for (String sql : statements) {
      Jdbc.execute(connection, sql);
    }
  }

  /** Makes the table t anew, with the one column k. */
  ValueType column(String definition) throws SQLException {
    execute("DROP TEMPORARY TABLE IF EXISTS t", "CREATE TEMPORARY TABLE t (k " + definition + ")");
    return dialect.valueType(describe("t").column("k"));
  }

  Table describe(String table) throws SQLException {
    return storage.describe(connection, new ObjectName("", table));
  }

  List<String> texts(String sql) throws SQLException {
    return Jdbc.list(connection, row -> row.getString(1), sql);
  }

  void scratch(String name, String query) throws SQLException {
    storage.createScratch(
        connection,
        name,
        List.of(),
        ShardSql.of(0, "WITH sherd_rows AS (" + query + ") SELECT * FROM sherd_rows LIMIT 0"));
  }

  /** Runs SQL in which {@code ?1} stands for the argument. */
  List<Fetched[]> run(String sql, Argument argument) throws SQLException {
    String[] parts = sql.split("\\?1", -1);
    String marker =
        argument instanceof Literal literal
            ? literal.text()
            : argument instanceof Fetched fetched ? dialect.placeholder(fetched) : "?";
    try (PreparedStatement statement = connection.prepareStatement(String.join(marker, parts))) {
      Parameters.bind(
          statement,
          Collections.nCopies(argument instanceof Literal ? 0 : parts.length - 1, argument),
          backend.values());
      List<Fetched[]> all = new ArrayList<>();
      if (statement.execute()) {
        ResultSet rows = statement.getResultSet();
        while (rows.next()) {
          Fetched[] row = new Fetched[rows.getMetaData().getColumnCount()];
          for (int i = 0; i < row.length; i++) {
            row[i] = backend.values().reader(rows.getMetaData(), i + 1).read(rows);
          }
          all.add(row);
        }
      }
      return all;
    }
  }

  List<Fetched[]> fetch(String sql) throws SQLException {
    return run(sql, Literal.NULL);
  }

  @Override
  public Fetched evaluate(String expression, Argument argument) throws SQLException {
    roundTrips++;
    return run("SELECT " + expression, argument).get(0)[0];
  }

  @Override
  public void close() throws Exception {
    TimeZone.setDefault(formerZone);
    try (databases) {
      connection.close();
    }
  }
}
