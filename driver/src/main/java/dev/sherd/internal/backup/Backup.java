package dev.sherd.internal.backup;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.admin.Cut;
import dev.sherd.internal.backend.Backups;
import dev.sherd.internal.backend.Programs;
import dev.sherd.internal.catalog.Topology;
import dev.sherd.internal.concurrent.Workers;
import dev.sherd.internal.config.ClusterConfig;
import dev.sherd.internal.engine.Engine;
import dev.sherd.internal.pool.ShardConnection;
import dev.sherd.internal.session.ClusterServices;
import dev.sherd.internal.sql.SqlState;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** One consistent backup of a cluster that is in use. */
public final class Backup {
  private static final Duration LONGEST_PAUSE = Duration.ofMillis(900);
  private static final Duration REPORT_INTERVAL = Duration.ofSeconds(5);

  private final ClusterServices cluster;
  private final Backups backups;
  private final Path folder;
  private final Programs programs;
  private final Consumer<String> progress;
  private final Set<Path> files = ConcurrentHashMap.newKeySet();

  private Backup(
      ClusterServices cluster, Path folder, Programs programs, Consumer<String> progress) {
    this.cluster = cluster;
    this.backups = cluster.backend().backups();
    this.folder = folder;
    this.programs = programs;
    this.progress = progress;
  }

  /** The folder must be new or empty. A failure leaves it empty. */
  public static void take(
      ClusterConfig config, Path folder, Programs programs, Consumer<String> progress)
      throws SQLException, IOException {
    try (Engine engine = Engine.open(config.existing())) {
      try (Stream<Path> present = Files.list(Files.createDirectories(folder))) {
        if (present.findAny().isPresent()) {
          throw SqlState.BAD_VALUE.error(
              folder + " is not empty. Give each backup a folder of its own.");
        }
      }
      new Backup(engine.session().cluster(), folder.toAbsolutePath(), programs, progress).take();
    }
  }

  private void take() throws SQLException, IOException {
    Future<?> reports =
        cluster
            .workers()
            .repeat(
                REPORT_INTERVAL,
                REPORT_INTERVAL,
                () -> progress.accept(size() + " written so far."));
    try {
      Manifest manifest = Cut.take(cluster, this::dump);
      manifest.write(folder);
      progress.accept(
          "The backup in "
              + folder
              + " is complete: "
              + size()
              + ", as of "
              + manifest.takenAt()
              + ".");
    } catch (SQLException | IOException e) {
      for (Path file : files) {
        Files.deleteIfExists(file);
      }
      throw e;
    } finally {
      reports.cancel(false);
    }
  }

  private String size() {
    return String.format(
        Locale.ROOT,
        "%.1f MB",
        files.stream().mapToLong(file -> file.toFile().length()).sum() / 1e6);
  }

  private Manifest dump(Cut cut) throws SQLException {
    List<ShardConnection> connections = cut.connections();
    ShardConnection first = connections.get(0);
    first.run(physical -> backups.requireUsable(physical, programs));
    cut.hold(backups::announce);
    Map<Integer, Backups.Dump> dumps = new ConcurrentHashMap<>();
    Workers.Task start = i -> dumps.put(i, start(connections.get(i), connections.get(i).shard()));
    try {
      cut.pause(
          LONGEST_PAUSE,
          () -> {
            cluster.workers().runAll(connections.size() - 1, i -> start.run(i + 1));
            start.run(0);
          });
      Instant takenAt = Instant.now();
      progress.accept(
          "Copying " + connections.size() + " shards from one snapshot. Writers go on meanwhile.");
      Map<Integer, String> checksums = new ConcurrentHashMap<>();
      cluster
          .workers()
          .runAll(
              connections.size(),
              i -> {
                int shard = connections.get(i).shard();
                checksums.put(shard, finish(requireNonNull(dumps.get(i)), shard));
                progress.accept("Shard " + shard + " is copied.");
              });
      if (cluster.backend().sideDatabases() != null) {
        checksums.put(
            Backups.COUNTERS,
            cluster
                .pool()
                .useCounters(
                    connection -> {
                      connection.begin();
                      return finish(start(connection, Backups.COUNTERS), Backups.COUNTERS);
                    }));
      }
      Topology topology = cluster.metadata().tables().storedCatalog(first).topology();
      Manifest manifest =
          new Manifest(
              cluster.config().scheme(),
              takenAt,
              requireNonNull(cluster.metadata().tables().readIdentity(first)).shardCount(),
              topology.ring().nextShard(),
              first.call(backups::textRules),
              topology.added(),
              checksums);
      cut.commit();
      return manifest;
    } finally {
      dumps.values().forEach(Backups.Dump::close);
    }
  }

  private Backups.Dump start(ShardConnection connection, int shard) throws SQLException {
    Path file = Manifest.fileOf(folder, shard, backups);
    files.add(file);
    return connection.call(physical -> backups.start(physical, shard, file, programs));
  }

  /** Returns the checksum of the file, which is then on disk. */
  private String finish(Backups.Dump dump, int shard) throws SQLException {
    dump.finish();
    Path file = Manifest.fileOf(folder, shard, backups);
    try (FileChannel channel = FileChannel.open(file, StandardOpenOption.WRITE)) {
      channel.force(true);
      return Manifest.checksumOf(file);
    } catch (IOException e) {
      throw SqlState.NOT_READY.error("Cannot read " + file + ": " + e, e);
    }
  }
}
