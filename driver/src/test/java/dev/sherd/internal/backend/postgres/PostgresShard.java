package dev.sherd.internal.backend.postgres;

import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.backend.Parameters;
import dev.sherd.internal.backend.Values;
import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.config.ClusterConfig;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.dialect.Evaluator;
import dev.sherd.internal.sql.Argument;
import dev.sherd.testing.Databases;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;

/** One empty PostgreSQL database with a started backend, and an evaluator that counts its calls. */
final class PostgresShard implements Evaluator {
  final PostgresBackend backend;
  final Dialect dialect;
  final Connection connection;
  final Databases databases;
  int evaluations;

  /** A test's body. */
  interface Use {
    void accept(PostgresShard shard) throws Exception;
  }

  private PostgresShard(Databases databases, String options) throws SQLException {
    this.databases = databases;
    backend =
        new PostgresBackend(
            ClusterConfig.parse(databases.sherdUrl("0") + options, new Properties()));
    connection = backend.connect(0);
    dialect = backend.start(connection);
  }

  static void use(dev.sherd.testing.Backend server, String options, Use body) throws Exception {
    Databases databases = server.createDatabases(1);
    try {
      PostgresShard shard = new PostgresShard(databases, options);
      try (Connection unused = shard.connection) {
        body.accept(shard);
      }
    } finally {
      databases.close();
    }
  }

  @Override
  public Argument.Fetched evaluate(String expression, Argument argument) throws SQLException {
    evaluations++;
    return column("SELECT " + expression, argument).get(0);
  }

  void execute(String sql) throws SQLException {
    Jdbc.execute(connection, sql);
  }

  List<String> texts(String sql) throws SQLException {
    return Jdbc.list(connection, row -> row.getString(1), sql);
  }

  Table describe(String table) throws SQLException {
    return backend.storage().describe(connection, new ObjectName("public", table));
  }

  /** Makes the table {@code t} anew, with the one column {@code c}. */
  Column table(String type) throws SQLException {
    execute("DROP TABLE IF EXISTS t; CREATE TABLE t (c " + type + ")");
    return describe("t").column("c");
  }

  List<Argument.Fetched> column(String sql) throws SQLException {
    return column(sql, Argument.Literal.NULL);
  }

  /** The first column of a statement in which each {@code ?1} is the argument. */
  List<Argument.Fetched> column(String sql, Argument argument) throws SQLException {
    String place =
        argument instanceof Argument.Literal literal
            ? literal.text()
            : argument instanceof Argument.Fetched fetched ? dialect.placeholder(fetched) : "?";
    List<Argument> arguments = new ArrayList<>();
    for (int at = sql.indexOf("?1");
        at >= 0 && !(argument instanceof Argument.Literal);
        at = sql.indexOf("?1", at + 1)) {
      arguments.add(argument);
    }
    try (PreparedStatement statement = connection.prepareStatement(sql.replace("?1", place))) {
      Parameters.bind(statement, arguments, backend.values());
      try (ResultSet rows = statement.executeQuery()) {
        Values.Reader<Argument.Fetched> reader = backend.values().reader(rows.getMetaData(), 1);
        List<Argument.Fetched> values = new ArrayList<>();
        while (rows.next()) {
          values.add(reader.read(rows));
        }
        return values;
      }
    }
  }
}
