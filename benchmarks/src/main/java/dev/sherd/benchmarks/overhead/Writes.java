package dev.sherd.benchmarks.overhead;

import dev.sherd.benchmarks.Turns;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;

/** The inserts, into tables that are emptied every few iterations. Each checks its count. */
final class Writes {
  private static final String BODY = "A line of text, as an event might have";
  private static final String INSERT = "INSERT INTO @event (id, body) VALUES (?, ?)";

  /** Shared, since the raw driver and ShardingSphere write the same tables. */
  private static final AtomicLong IDS = new AtomicLong();

  private final Client client;

  Writes(Client client) {
    this.client = client;
  }

  static void empty(Client client) throws SQLException {
    for (String table : List.of("@event", "@keyed")) {
      client.execute((client.site.isSqlite() ? "DELETE FROM " : "TRUNCATE TABLE ") + table);
    }
  }

  Turns.Work oneRow() throws SQLException {
    PreparedStatement[] inserts = client.prepare(INSERT);
    return () -> Reads.check(filled(inserts, IDS.incrementAndGet()).executeUpdate() == 1);
  }

  /** Sherd makes the key. The others are given one. */
  Turns.Work oneRowWithKey() throws SQLException {
    if (client.contender != Contender.SHERD) {
      PreparedStatement[] inserts = client.prepare(INSERT.replace("event", "keyed"));
      return () ->
          Reads.check(
              filled(inserts, Long.reverse(IDS.incrementAndGet()) >>> 1).executeUpdate() == 1);
    }
    PreparedStatement insert = client.prepare("INSERT INTO keyed (body) VALUES (?)")[0];
    return () -> {
      insert.setString(1, BODY);
      Reads.check(insert.executeUpdate() == 1);
    };
  }

  Turns.Work batch() throws SQLException {
    PreparedStatement[] inserts = client.prepare(INSERT);
    client.beginTransactions();
    return () -> {
      for (int i = 0; i < 1000; i++) {
        filled(inserts, IDS.incrementAndGet()).addBatch();
      }
      Reads.check(client.commit(inserts) == 1000);
    };
  }

  private PreparedStatement filled(PreparedStatement[] inserts, long key) throws SQLException {
    PreparedStatement insert = inserts[client.of(key)];
    insert.setLong(1, key);
    insert.setString(2, BODY);
    return insert;
  }
}
