package dev.sherd.testing;

import java.io.IOException;
import java.net.URI;
import java.util.ArrayList;
import java.util.List;

/** A second way to a cluster on a server, with a {@link Relay} in front of each shard. */
public final class Relays implements AutoCloseable {
  private final List<Relay> relays = new ArrayList<>();
  private final String url;

  public Relays(Cluster cluster) throws IOException {
    List<String> shards = new ArrayList<>();
    URI database = null;
    for (int i = 0; i < cluster.shards(); i++) {
      database = URI.create(cluster.databases().url(i).substring("jdbc:".length()));
      relays.add(new Relay(database.getPort()));
      shards.add(database.getHost() + ":" + relays.get(i).port() + database.getPath());
    }
    url =
        "jdbc:sherd:%s://{%s}?%s"
            .formatted(database.getScheme(), String.join(",", shards), database.getQuery());
  }

  public String url() {
    return url;
  }

  public Relay of(int shard) {
    return relays.get(shard);
  }

  public long connections() {
    return relays.stream().mapToLong(Relay::connections).sum();
  }

  @Override
  public void close() throws IOException {
    for (Relay relay : relays) {
      relay.close();
    }
  }
}
