package dev.sherd.benchmarks.overhead;

import java.io.IOException;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** One contender's connections. Only the raw driver has more than one. */
final class Client implements AutoCloseable {
  final Site site;
  final Contender contender;
  final List<Connection> connections = new ArrayList<>();
  private final List<String> urls;

  /**
   * Connects.
   *
   * @param options Sherd's, each after an ampersand
   */
  Client(Site site, Contender contender, String set, String options)
      throws IOException, SQLException {
    this.site = site;
    this.contender = contender;
    this.urls = urls(site, contender, set, options);
    reconnect();
  }

  void reconnect() throws SQLException {
    close();
    connections.clear();
    for (String url : urls) {
      connections.add(DriverManager.getConnection(url));
    }
  }

  static List<String> urls(Site site, Contender contender, String set, String options)
      throws IOException {
    return switch (contender) {
      case RAW, THREADED ->
          IntStream.range(0, Site.SHARDS).mapToObj(shard -> site.rawUrl(set, shard)).toList();
      case SHERD -> List.of(site.sherdUrl(set) + options);
      case SHARDINGSPHERE -> List.of(site.shardingSphereUrl(set));
    };
  }

  /** The index of the connection for a key. */
  int of(long key) {
    return contender.byHand() ? Site.shardByHand(key) : 0;
  }

  /** Names this contender's copy of each table that has an @ before it. */
  String sql(String text) {
    return text.replace("@", contender == Contender.SHERD ? "" : "raw_");
  }

  /** One for each connection, and closed with it. */
  PreparedStatement[] prepare(String text) throws SQLException {
    PreparedStatement[] statements = new PreparedStatement[connections.size()];
    for (int i = 0; i < statements.length; i++) {
      statements[i] = connections.get(i).prepareStatement(sql(text));
    }
    return statements;
  }

  void execute(String text) throws SQLException {
    for (Connection connection : connections) {
      try (Statement statement = connection.createStatement()) {
        statement.execute(sql(text));
      }
    }
  }

  void beginTransactions() throws SQLException {
    for (Connection connection : connections) {
      connection.setAutoCommit(false);
    }
  }

  /** Runs and commits each connection's batch in turn. Returns how many rows they wrote. */
  int commit(PreparedStatement[] batches) throws SQLException {
    int written = 0;
    for (PreparedStatement batch : batches) {
      for (int count : batch.executeBatch()) {
        written += count;
      }
    }
    for (Connection connection : connections) {
      connection.commit();
    }
    return written;
  }

  @Override
  public void close() throws SQLException {
    for (Connection connection : connections) {
      connection.close();
    }
  }
}
