package dev.sherd.testing;

import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.List;

/** A main class that adds a shard, and then moves buckets to and fro until it is killed. */
public final class Rebalancer {
  private Rebalancer() {}

  /** Takes the cluster's URL and the new shard's. It prints each statement before it runs. */
  public static void main(String[] arguments) throws InterruptedException {
    while (true) {
      try (Client client = new Client(null, DriverManager.getConnection(arguments[0]))) {
        System.out.println("adding");
        add(client, arguments[1]);
        for (String sql : List.of("ALTER CLUSTER REBALANCE", "ALTER CLUSTER DRAIN SHARD 0")) {
          System.out.println(sql);
          client.execute(sql);
        }
      } catch (SQLException downOrBusy) {
        Thread.sleep(200);
      }
    }
  }

  /** Unless the cluster has it already. */
  public static void add(Client client, String shardUrl) throws SQLException {
    try {
      client.execute("ALTER CLUSTER ADD SHARD '" + shardUrl + "'");
    } catch (SQLException e) {
      if (!e.getMessage().contains("of this cluster")) {
        throw e;
      }
    }
  }
}
