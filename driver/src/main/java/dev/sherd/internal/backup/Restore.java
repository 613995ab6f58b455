package dev.sherd.internal.backup;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.backend.Backend;
import dev.sherd.internal.backend.Backups;
import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.backend.Programs;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.concurrent.Workers;
import dev.sherd.internal.config.ClusterConfig;
import dev.sherd.internal.diagnostics.Statistics;
import dev.sherd.internal.engine.Backends;
import dev.sherd.internal.engine.Engine;
import dev.sherd.internal.metadata.Restamp;
import dev.sherd.internal.pool.ConnectionPool;
import dev.sherd.internal.pool.ShardConnection;
import dev.sherd.internal.pool.ShardErrors;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.keygen.UuidKeys;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;

/** Fills empty databases from a backup. It writes nothing until it has checked both. */
public final class Restore {
  private final ClusterConfig config;
  private final Backend backend;
  private final ConnectionPool pool;
  private final Manifest manifest;
  private final Path folder;
  private final Programs programs;
  private final Consumer<String> progress;

  private Restore(
      ClusterConfig config,
      Backend backend,
      ConnectionPool pool,
      Path folder,
      Programs programs,
      Consumer<String> progress)
      throws IOException, SQLException {
    this.config = config;
    this.backend = backend;
    this.pool = pool;
    this.manifest = Manifest.read(folder);
    this.folder = folder;
    this.programs = programs;
    this.progress = progress;
  }

  public static void run(
      Path folder, ClusterConfig config, Programs programs, Consumer<String> progress)
      throws SQLException, IOException {
    Backend backend = Backends.of(config);
    ShardErrors errors =
        new ShardErrors(config, backend, new Statistics(config.displayUrl()), text -> text);
    try (Workers workers = new Workers(backend.isRemote());
        ConnectionPool pool = new ConnectionPool(backend, errors, workers, Integer.MAX_VALUE)) {
      new Restore(config, backend, pool, folder.toAbsolutePath(), programs, progress).run(workers);
    }
    Engine.open(config.existing()).close();
    progress.accept("The cluster is restored at " + config + ".");
  }

  private void run(Workers workers) throws SQLException, IOException {
    Restamp restamp = new Restamp(backend, UuidKeys.next(), locate());
    List<Integer> shards =
        manifest.checksums().keySet().stream().filter(shard -> shard >= 0).toList();
    for (int shard : shards) {
      requireEmpty(shard);
    }
    for (Map.Entry<Integer, String> checksum : manifest.checksums().entrySet()) {
      requireIntact(
          Manifest.fileOf(folder, checksum.getKey(), backend.backups()), checksum.getValue());
    }
    progress.accept(
        "The backup of "
            + manifest.takenAt()
            + " is intact. Loading "
            + shards.size()
            + " shards.");
    try {
      // Until the last shard has the new id, the cluster cannot be opened.
      String old = load(0, restamp);
      if (manifest.checksums().containsKey(Backups.COUNTERS)) {
        load(Backups.COUNTERS);
      }
      pool.useCounters(connection -> restamp.counters(connection, old));
      workers.runAll(shards.size() - 1, i -> load(shards.get(i + 1), restamp));
    } catch (SQLException e) {
      throw SqlState.NOT_READY.error(
          e.getMessage()
              + "\nThe restore has not finished. Empty the databases before you try again.",
          e);
    }
  }

  /**
   * Returns the new locations of the shards that had been added. One that the URL omits keeps its
   * own.
   */
  private Map<Integer, String> locate() throws SQLException {
    if (!family(manifest.backend()).equals(family(config.scheme()))) {
      throw SqlState.BAD_VALUE.error(
          "The backup is of "
              + manifest.backend()
              + ", but the URL is for "
              + config.scheme()
              + ".");
    }
    int named = config.shardUrls().size();
    if (named < manifest.founders() || named > manifest.places()) {
      throw SqlState.BAD_VALUE.error(
          "The backup is of shards 0 to "
              + (manifest.places() - 1)
              + ", but the URL names "
              + named
              + ". Name one database for each.");
    }
    Map<Integer, String> locations = new TreeMap<>(manifest.locations());
    for (int shard : manifest.locations().keySet()) {
      if (shard < named) {
        locations.put(shard, backend.portable(config.locationOf(config.shardUrl(shard))));
      } else {
        config.locate(shard, backend.resolve(requireNonNull(locations.get(shard))));
      }
    }
    return locations;
  }

  /** Either driver can reach either server. */
  private static String family(String scheme) {
    return scheme.replace("mariadb", "mysql");
  }

  private void requireEmpty(int shard) throws SQLException {
    if (!backend.exists(shard)) {
      return;
    }
    try (ShardConnection connection = pool.borrowUnverified(shard)) {
      connection.call(backend::start);
      connection.run(physical -> backend.backups().requireUsable(physical, programs));
      List<ObjectName> tables = connection.call(backend.storage()::tables);
      if (!tables.isEmpty()) {
        throw SqlState.BAD_VALUE.error(
            "Shard "
                + shard
                + ", "
                + config.shardName(shard)
                + ", has tables, such as "
                + tables.get(0)
                + ". Name an empty database for each of the shards 0 to "
                + (manifest.places() - 1)
                + ".");
      }
      String rules = connection.call(backend.backups()::textRules);
      if (!rules.equals(manifest.textRules())) {
        throw SqlState.BAD_VALUE.error(
            config.shardName(shard)
                + " has "
                + rules
                + ", but the backup needs "
                + manifest.textRules()
                + ".");
      }
    }
  }

  private static void requireIntact(Path file, String checksum) throws IOException, SQLException {
    if (!Files.exists(file)) {
      throw SqlState.BAD_VALUE.error("The backup is incomplete: " + file + " is missing.");
    }
    if (!Manifest.checksumOf(file).equals(checksum)) {
      throw SqlState.BAD_VALUE.error(
          file
              + " is damaged, or belongs to another backup: its checksum differs from the manifest's.");
    }
  }

  /** Returns the cluster id that the shard had. */
  private String load(int shard, Restamp restamp) throws SQLException {
    load(shard);
    try (ShardConnection connection = pool.borrowUnverified(shard)) {
      String old = restamp.shard(connection);
      progress.accept("Shard " + shard + " is loaded.");
      return old;
    }
  }

  private void load(int shard) throws SQLException {
    Jdbc.Runner borrowing =
        new Jdbc.Runner() {
          @Override
          public <T> T call(Jdbc.Call<T> work) throws SQLException {
            return pool.use(shard, connection -> connection.call(work));
          }
        };
    backend
        .backups()
        .load(borrowing, shard, Manifest.fileOf(folder, shard, backend.backups()), programs);
  }
}
