package dev.sherd.internal.backup;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sherd.internal.backend.Backups;
import dev.sherd.internal.sql.SqlState;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.security.DigestInputStream;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.sql.SQLException;
import java.time.Instant;
import java.util.HexFormat;
import java.util.Map;
import java.util.Properties;
import java.util.TreeMap;

/**
 * The file that says what a backup holds. It is written last, so a folder without one is no backup.
 *
 * @param backend a URL's scheme
 * @param founders how many shards the cluster was created with
 * @param places how many it ever had
 * @param textRules see {@link Backups#textRules}
 * @param locations of the shards that were added, as the catalog has them
 * @param checksums by shard, the SHA-256 of its file
 */
record Manifest(
    String backend,
    Instant takenAt,
    int founders,
    int places,
    String textRules,
    Map<Integer, String> locations,
    Map<Integer, String> checksums) {
  private static final String NAME = "manifest.properties";
  private static final String FORMAT = "1";

  static Path fileOf(Path folder, int shard, Backups backups) {
    return folder.resolve(
        (shard == Backups.COUNTERS ? "counters" : "shard-" + shard) + backups.suffix());
  }

  void write(Path folder) throws IOException {
    Properties entries = new Properties();
    entries.putAll(
        Map.of(
            "format",
            FORMAT,
            "backend",
            backend,
            "takenAt",
            takenAt.toString(),
            "founders",
            Integer.toString(founders),
            "places",
            Integer.toString(places),
            "textRules",
            textRules));
    locations.forEach((shard, location) -> entries.put("location." + shard, location));
    checksums.forEach((shard, checksum) -> entries.put("sha256." + shard, checksum));
    entries.put("checksum", checksumOf(entries));
    try (OutputStream out =
        Files.newOutputStream(
            folder.resolve(NAME), StandardOpenOption.CREATE_NEW, StandardOpenOption.SYNC)) {
      entries.store(out, "A backup of a Sherd cluster");
    }
  }

  static Manifest read(Path folder) throws IOException, SQLException {
    Path file = folder.resolve(NAME);
    if (!Files.exists(file)) {
      throw SqlState.BAD_VALUE.error(
          folder + " has no " + NAME + ", so it is no backup, or one that did not finish.");
    }
    Properties entries = new Properties();
    try (InputStream in = Files.newInputStream(file)) {
      entries.load(in);
    } catch (IllegalArgumentException badEscape) {
      entries.clear();
    }
    Object checksum = entries.remove("checksum");
    if (!checksumOf(entries).equals(checksum)) {
      throw SqlState.BAD_VALUE.error(file + " is damaged: it does not match its own checksum.");
    }
    if (!FORMAT.equals(entries.get("format"))) {
      throw SqlState.BAD_VALUE.error("A newer Sherd has made this backup. Upgrade Sherd.");
    }
    return new Manifest(
        entries.getProperty("backend"),
        Instant.parse(entries.getProperty("takenAt")),
        Integer.parseInt(entries.getProperty("founders")),
        Integer.parseInt(entries.getProperty("places")),
        entries.getProperty("textRules"),
        byShard(entries, "location."),
        byShard(entries, "sha256."));
  }

  private static Map<Integer, String> byShard(Properties entries, String prefix) {
    Map<Integer, String> values = new TreeMap<>();
    entries.stringPropertyNames().stream()
        .filter(key -> key.startsWith(prefix))
        .forEach(
            key ->
                values.put(
                    Integer.valueOf(key.substring(prefix.length())), entries.getProperty(key)));
    return values;
  }

  private static String checksumOf(Properties entries) {
    return HexFormat.of()
        .formatHex(sha256().digest(new TreeMap<>(entries).toString().getBytes(UTF_8)));
  }

  static String checksumOf(Path file) throws IOException {
    MessageDigest digest = sha256();
    try (InputStream in = new DigestInputStream(Files.newInputStream(file), digest)) {
      in.transferTo(OutputStream.nullOutputStream());
    }
    return HexFormat.of().formatHex(digest.digest());
  }

  private static MessageDigest sha256() {
    try {
      return MessageDigest.getInstance("SHA-256");
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException("Every JVM has SHA-256.", e);
    }
  }
}
