package dev.sherd.benchmarks.overhead;

import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.StringJoiner;

/** Shows whether a connection's heap grows with the number of distinct statements. */
final class Heap {
  private Heap() {}

  /** The live heap at each quarter of the way. */
  static String after(Site site, int statements) throws IOException, SQLException {
    StringJoiner sizes = new StringJoiner(", ");
    try (Client client = new Client(site, Contender.SHERD, Site.MAIN, "")) {
      for (int i = 1; i <= statements; i++) {
        try (PreparedStatement select =
            client
                .connections
                .get(0)
                .prepareStatement("SELECT balance AS b" + i + " FROM account WHERE id = ?")) {
          select.setLong(1, i % 100);
          try (ResultSet row = select.executeQuery()) {
            Reads.check(row.next() && row.getLong(1) == Site.balanceOf(i % 100));
          }
        }
        if (i % (statements / 4) == 0) {
          ManagementFactory.getMemoryMXBean().gc();
          sizes.add(
              (ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed() >> 20)
                  + " MB after "
                  + i);
        }
      }
    }
    return "Live heap, by distinct statements: " + sizes;
  }
}
