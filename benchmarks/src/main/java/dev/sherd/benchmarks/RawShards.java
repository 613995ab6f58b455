package dev.sherd.benchmarks;

import dev.sherd.internal.config.ClusterConfig;
import java.io.ByteArrayOutputStream;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import org.postgresql.PGConnection;
import org.postgresql.copy.CopyIn;

/** A cluster's shards through the raw driver, with no atomic commit. This is the floor. */
public final class RawShards implements AutoCloseable {
  private static final int BYTES_AT_ONCE = 1 << 16;

  private final List<Connection> shards = new ArrayList<>();

  public RawShards(String clusterUrl) throws SQLException {
    ClusterConfig config = ClusterConfig.parse(clusterUrl, new Properties());
    for (String url : config.shardUrls()) {
      shards.add(DriverManager.getConnection(url, config.backendProperties()));
    }
  }

  public List<Connection> connections() {
    return List.copyOf(shards);
  }

  public void executeOnEach(String sql) throws SQLException {
    for (Connection shard : shards) {
      try (Statement statement = shard.createStatement()) {
        statement.execute(sql);
      }
    }
  }

  /** Deals out lines that have no escapes, by the hash of their first field. Returns how many. */
  public long copy(String table, byte[] lines) throws SQLException {
    List<CopyIn> copies = new ArrayList<>();
    List<ByteArrayOutputStream> buffers = new ArrayList<>();
    for (Connection shard : shards) {
      copies.add(
          shard.unwrap(PGConnection.class).getCopyAPI().copyIn("COPY " + table + " FROM STDIN"));
      buffers.add(new ByteArrayOutputStream());
    }
    for (int start = 0, end = 0; start < lines.length; start = ++end) {
      int hash = 0;
      for (; lines[end] != '\t'; end++) {
        hash = 31 * hash + lines[end];
      }
      while (lines[end] != '\n') {
        end++;
      }
      int shard = Math.floorMod(hash, shards.size());
      buffers.get(shard).write(lines, start, end + 1 - start);
      if (buffers.get(shard).size() > BYTES_AT_ONCE) {
        send(buffers.get(shard), copies.get(shard));
      }
    }
    for (int shard = 0; shard < shards.size(); shard++) {
      send(buffers.get(shard), copies.get(shard));
    }
    long rows = 0;
    for (CopyIn copy : copies) {
      rows += copy.endCopy();
    }
    return rows;
  }

  private static void send(ByteArrayOutputStream buffer, CopyIn copy) throws SQLException {
    copy.writeToCopy(buffer.toByteArray(), 0, buffer.size());
    copy.flushCopy();
    buffer.reset();
  }

  @Override
  public void close() throws SQLException {
    for (Connection shard : shards) {
      shard.close();
    }
  }
}
