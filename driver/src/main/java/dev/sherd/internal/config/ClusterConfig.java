package dev.sherd.internal.config;

import dev.sherd.internal.sql.SqlState;
import java.sql.DriverPropertyInfo;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Everything that a URL and its properties say. Connections with equal configurations share a
 * cluster, so equality covers the credentials, though no text from this class shows them.
 */
public final class ClusterConfig {
  private final ClusterUrl url;
  private final List<String> shardLocations;
  private final List<String> shardUrls;
  private final Map<String, Object> backendProperties;
  private final Options options;

  /** The locations of shards that the URL does not name, as far as the catalog has told them. */
  private final Map<Integer, String> added = new ConcurrentHashMap<>();

  private boolean mayFound = true;
  private boolean ofReplicas;

  private ClusterConfig(
      ClusterUrl url,
      List<String> shardLocations,
      Map<String, Object> backendProperties,
      Options options) {
    this.url = url;
    this.shardLocations = shardLocations;
    this.shardUrls = shardLocations.stream().map(url::backendUrl).toList();
    this.backendProperties = Map.copyOf(backendProperties);
    this.options = options;
  }

  /** Whether the URL is meant for Sherd, well formed or not. */
  public static boolean accepts(String url) {
    return ClusterUrl.hasPrefix(url);
  }

  public static ClusterConfig parse(String url, Properties info) throws SQLException {
    ClusterUrl parsed = ClusterUrl.parse(url);
    List<String> shardLocations = BraceGroup.expand(parsed.location());
    checkDistinct(parsed, shardLocations);

    Map<Option, Object> given = new EnumMap<>(Option.class);
    for (String pair : parsed.parameters()) {
      if (Option.isSherds(pair)) {
        give(given, ClusterUrl.name(pair), ClusterUrl.value(pair));
      }
    }
    Map<String, Object> backendProperties = new HashMap<>();
    for (Map.Entry<String, Object> property : flatten(info).entrySet()) {
      if (Option.isSherds(property.getKey())) {
        give(given, property.getKey(), property.getValue());
      } else {
        backendProperties.put(property.getKey(), property.getValue());
      }
    }
    return new ClusterConfig(parsed, shardLocations, backendProperties, Options.of(given));
  }

  /** Sherd's options with their present values. Tools ask this while a URL is half typed. */
  public static DriverPropertyInfo[] describeOptions(String url, Properties info) {
    Map<String, String> given = new HashMap<>();
    flatten(info).forEach((key, value) -> given.put(key, value.toString()));
    for (String pair : url.substring(url.indexOf('?') + 1).split("&", -1)) {
      given.put(ClusterUrl.name(pair), ClusterUrl.value(pair));
    }
    return Option.describeAll(given);
  }

  /** One of sqlite, postgresql, mariadb and mysql. */
  public String scheme() {
    return url.scheme();
  }

  /** The backend's JDBC URLs. They may hold passwords: show {@link #shardName} instead. */
  public List<String> shardUrls() {
    return shardUrls;
  }

  /** A shard's URL without options or credentials. */
  public String shardName(int shard) {
    return url.shardName(location(shard));
  }

  /** Also of a shard that was added later, which gets this URL's options and credentials. */
  public String shardUrl(int shard) {
    return url.backendUrl(location(shard));
  }

  /**
   * As {@link #shardUrl(int)}, with other values for those of these options that were given. Of two
   * in a URL, the servers' drivers take the later, and either wins over a property.
   */
  public String shardUrl(int shard, Map<String, String> overrides) {
    StringBuilder text = new StringBuilder(shardUrl(shard));
    overrides.forEach(
        (option, value) -> {
          if (backendOption(option) != null) {
            text.append(text.indexOf("?") < 0 ? '?' : '&').append(option).append('=').append(value);
          }
        });
    return text.toString();
  }

  private String location(int shard) {
    return shard < shardLocations.size()
        ? shardLocations.get(shard)
        : added.getOrDefault(shard, "");
  }

  public void locate(int shard, String location) {
    added.put(shard, url.withCredentialsOf(shardLocations.get(0), location));
  }

  /**
   * The part of a backend's URL that tells where a new shard is, without options or credentials.
   */
  public String locationOf(String backendUrl) throws SQLException {
    return url.locationOf(backendUrl);
  }

  /** The Sherd URL without passwords. */
  public String displayUrl() {
    return url.display(shardLocations);
  }

  /** A fresh copy of the properties for the backend's driver. */
  public Properties backendProperties() {
    Properties copy = new Properties();
    copy.putAll(backendProperties);
    return copy;
  }

  /** The value that the user gave one of the backend's options, whose name may be in any case. */
  public @Nullable String backendOption(String name) {
    String inUrl = null;
    for (String pair : url.parameters()) {
      if (!Option.isSherds(pair) && ClusterUrl.name(pair).equalsIgnoreCase(name)) {
        inUrl = ClusterUrl.value(pair);
      }
    }
    for (Map.Entry<String, Object> property : backendProperties.entrySet()) {
      // sqlite-jdbc lets a property override the URL; the servers' drivers do the reverse.
      if (property.getKey().equalsIgnoreCase(name) && (inUrl == null || url.isSqlite())) {
        return property.getValue().toString();
      }
    }
    return inUrl;
  }

  /** The password, wherever it was given. */
  public @Nullable String password() {
    Matcher inLocation = Pattern.compile("//[^/:]*:(.*)@").matcher(shardLocations.get(0));
    return inLocation.find()
        ? ClusterUrl.value("=" + inLocation.group(1))
        : backendOption("password");
  }

  /** The same, but opening it fails where it would otherwise found a cluster or upgrade one. */
  public ClusterConfig existing() {
    ClusterConfig copy = new ClusterConfig(url, shardLocations, backendProperties, options);
    copy.mayFound = false;
    return copy;
  }

  public boolean mayFound() {
    return mayFound;
  }

  /** For each set of replicas, a configuration whose shards are those replicas. */
  public List<ClusterConfig> replicas() throws SQLException {
    List<ClusterConfig> sets = new ArrayList<>();
    for (String places : options.replicas()) {
      if (url.isSqlite() || places.matches("(?s).*(@|\\?|jdbc:).*")) {
        throw SqlState.CANNOT_CONNECT.error(
            url.isSqlite()
                ? "Files have no replicas. Remove sherd.replicas."
                : "Give sherd.replicas only hosts and databases, such as replica{0..3}:5432/shop. The rest comes from the URL.");
      }
      ClusterConfig set =
          new ClusterConfig(
              url,
              BraceGroup.expand("//" + places.replaceFirst("^//", "")).stream()
                  .map(place -> url.withCredentialsOf(shardLocations.get(0), place))
                  .toList(),
              backendProperties,
              options);
      set.ofReplicas = true;
      sets.add(set);
    }
    return sets;
  }

  /**
   * The hosts among which a shard's primary must be found; empty if its location names just one.
   */
  public List<String> candidateHosts(int shard) {
    Matcher list =
        Pattern.compile("//([^/()]+,[^/()]+)(/.*)?")
            .matcher(Secrets.withoutUserInfo(location(shard)));
    return !ofReplicas && list.matches() ? List.of(list.group(1).split(",")) : List.of();
  }

  /** Whether the URL itself names a user or password, which would override the properties. */
  public boolean urlHasCredentials() {
    return url.hasCredentials();
  }

  public Options options() {
    return options;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof ClusterConfig that
        && url.equals(that.url)
        && backendProperties.equals(that.backendProperties)
        && options.equals(that.options);
  }

  @Override
  public int hashCode() {
    // The first hash of a record would take a new JVM some 20 ms.
    return shardUrls.hashCode();
  }

  @Override
  public String toString() {
    return displayUrl();
  }

  private static void checkDistinct(ClusterUrl url, List<String> shardLocations)
      throws SQLException {
    Map<String, Integer> seen = new HashMap<>();
    for (int shard = 0; shard < shardLocations.size(); shard++) {
      String name = url.shardName(shardLocations.get(shard));
      Integer earlier = seen.put(name, shard);
      if (earlier != null) {
        throw SqlState.CANNOT_CONNECT.error(
            "The URL names "
                + name
                + " twice, as shards "
                + earlier
                + " and "
                + shard
                + ". Give each shard a database of its own.");
      }
    }
  }

  private static void give(Map<Option, Object> given, String key, Object typed)
      throws SQLException {
    Option option = Option.named(key);
    Object value = option.parse(typed);
    Object earlier = given.put(option, value);
    if (earlier != null && option == Option.REPLICAS) {
      given.put(option, earlier + ";" + value);
    } else if (earlier != null && !earlier.equals(value)) {
      throw SqlState.CANNOT_CONNECT.error(
          "Option "
              + option.key()
              + " is given twice with different values. Give it once, in the URL or in the"
              + " properties.");
    }
  }

  /** Properties shows its defaults through one view and its non-text values through another. */
  private static Map<String, Object> flatten(Properties info) {
    Map<String, Object> all = new TreeMap<>();
    info.stringPropertyNames().forEach(key -> all.put(key, info.getProperty(key)));
    info.forEach((key, value) -> all.put(key.toString(), value));
    return all;
  }
}
