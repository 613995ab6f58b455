package dev.sherd.internal.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sherd.internal.sql.SqlState;
import java.net.URLDecoder;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.stream.Collectors;

/**
 * A Sherd URL cut into its parts: {@code jdbc:sherd:<scheme>:<location>?<parameters>}.
 *
 * @param parameters the {@code name=value} pairs as typed
 */
record ClusterUrl(String scheme, String location, List<String> parameters) {
  static final String PREFIX = "jdbc:sherd:";

  private static final List<String> SCHEMES = List.of("sqlite", "postgresql", "mariadb", "mysql");
  private static final String EXAMPLE = PREFIX + "sqlite:data/shop{0..3}.db";

  static boolean hasPrefix(String url) {
    return url.regionMatches(true, 0, PREFIX, 0, PREFIX.length());
  }

  static ClusterUrl parse(String url) throws SQLException {
    int colon = url.indexOf(':', PREFIX.length());
    if (!hasPrefix(url) || colon < 0) {
      throw SqlState.CANNOT_CONNECT.error(
          "The URL must start with " + PREFIX + "<backend>:, as in " + EXAMPLE + ".");
    }
    String scheme = url.substring(PREFIX.length(), colon).toLowerCase(Locale.ROOT);
    if (!SCHEMES.contains(scheme)) {
      throw SqlState.CANNOT_CONNECT.error(
          "Unknown backend "
              + Secrets.quote(scheme)
              + " after "
              + PREFIX
              + " in the URL. Use one of "
              + String.join(", ", SCHEMES)
              + ".");
    }
    int question = url.indexOf('?', colon);
    String location = url.substring(colon + 1, question < 0 ? url.length() : question);
    if (location.isBlank()) {
      throw SqlState.CANNOT_CONNECT.error(
          "The URL names no database. Write it as in " + EXAMPLE + ".");
    }
    String query = question < 0 ? "" : url.substring(question + 1);
    List<String> parameters =
        Arrays.stream(query.split("&", -1)).filter(pair -> !pair.isEmpty()).toList();
    for (String pair : parameters) {
      checkParameter(pair);
    }
    if (location.toLowerCase(Locale.ROOT).matches("(?s).*[&;]sherd\\.\\w+=.*")) {
      throw SqlState.CANNOT_CONNECT.error(
          "The URL's options must start with '?' and be separated by '&'.");
    }
    return new ClusterUrl(scheme, location, parameters);
  }

  private static void checkParameter(String pair) throws SQLException {
    if (name(pair).contains("@")) {
      throw SqlState.CANNOT_CONNECT.error(
          "The URL has a '?' inside its credentials. Write it as %3F, or pass the password as a"
              + " property.");
    }
    if (!Secrets.isSecret(pair)
        && !name(pair).equals(Option.REPLICAS.key())
        && BraceGroup.containsRange(pair)) {
      throw SqlState.CANNOT_CONNECT.error(
          "The URL has a range in the option "
              + Secrets.quote(name(pair))
              + ". Shards share their options: put the brace group before the '?'.");
    }
  }

  static String name(String pair) {
    int equals = pair.indexOf('=');
    return equals < 0 ? pair : pair.substring(0, equals);
  }

  /** Decodes percent escapes. A plus stays, as in {@code sherd.zone=+02:00}. */
  static String value(String pair) {
    int equals = pair.indexOf('=');
    String typed = equals < 0 ? "" : pair.substring(equals + 1);
    try {
      return URLDecoder.decode(typed.replace("+", "%2B"), UTF_8);
    } catch (IllegalArgumentException notAnEscape) {
      return typed;
    }
  }

  boolean isSqlite() {
    return scheme.equals("sqlite");
  }

  boolean hasCredentials() {
    return !withoutCredentials(location).equals(location)
        || parameters.stream().anyMatch(pair -> name(pair).matches("(?i)user|password"));
  }

  String backendUrl(String shardLocation) {
    return "jdbc:" + scheme + ":" + shardLocation + query(pair -> !Option.isSherds(pair));
  }

  String shardName(String shardLocation) {
    return "jdbc:" + scheme + ":" + withoutCredentials(shardLocation);
  }

  String locationOf(String backendUrl) throws SQLException {
    String prefix = "jdbc:" + scheme + ":";
    if (!backendUrl.regionMatches(true, 0, prefix, 0, prefix.length())) {
      throw SqlState.REFUSED.error(
          "A new shard must be of the cluster's own backend. Give a URL that starts with "
              + prefix
              + ".");
    }
    String place = backendUrl.substring(prefix.length()).replaceFirst("(?s)\\?.*", "");
    place = isSqlite() ? place : Secrets.withoutUserInfo(place);
    // Other JVMs would take options in it for their own.
    if (place.isBlank()
        || place.matches(isSqlite() ? "(?s).*[{}\\p{Cntrl}].*" : "(?s).*[{}\\p{Cntrl};&=].*")) {
      throw SqlState.BAD_VALUE.error(
          "The URL of a new shard must name one database, as "
              + shardName(location.replaceAll("\\{[^}]*}", "N"))
              + " does. Options and credentials come from each JVM's own URL.");
    }
    return place;
  }

  /** Takes over a {@code user:password@} before the host. */
  String withCredentialsOf(String known, String other) {
    int host = known.indexOf("//");
    int at = known.lastIndexOf('@');
    return isSqlite() || host < 0 || at < host
        ? other
        : other.replaceFirst("//", Matcher.quoteReplacement(known.substring(host, at + 1)));
  }

  String display(List<String> shardLocations) {
    String shown = withoutCredentials(location);
    if (shardLocations.size() > 1 && !(shown.contains("{") && shown.contains("}"))) {
      // The credentials were inside the brace group, and took part of it with them.
      shown =
          shardLocations.stream()
              .map(this::withoutCredentials)
              .collect(Collectors.joining(",", "{", "}"));
    }
    return PREFIX + scheme + ":" + shown + query(pair -> !Secrets.isSecret(pair));
  }

  private String withoutCredentials(String text) {
    return Secrets.maskInline(isSqlite() ? text : Secrets.withoutUserInfo(text));
  }

  private String query(Predicate<String> kept) {
    String query = parameters.stream().filter(kept).collect(Collectors.joining("&"));
    return query.isEmpty() ? "" : "?" + query;
  }

  @Override
  public String toString() {
    return display(List.of());
  }
}
