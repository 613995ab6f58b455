package dev.sherd.benchmarks.twin;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;

/** New databases on one server. Closing drops them, and the roles that a script has left. */
final class Databases implements AutoCloseable {
  private final String url;
  private final Connection admin;
  private final boolean postgres;
  private final List<String> names = new ArrayList<>();
  private final List<List<String>> earlierRoles;

  /** The URL names a database that exists. */
  Databases(String url) throws SQLException {
    this.url = url;
    this.admin = DriverManager.getConnection(url);
    this.postgres = url.startsWith("jdbc:postgresql:");
    this.earlierRoles = roles();
  }

  private List<List<String>> roles() {
    return postgres ? Answer.of(admin, "SELECT rolname::regrole FROM pg_roles").rows() : List.of();
  }

  private String urlOf(String database) {
    return url.replaceFirst("(//[^/]*/)[^?]*", "$1" + database);
  }

  private void create(String name) throws SQLException {
    execute("CREATE DATABASE " + name);
    names.add(name);
  }

  Connection plain(String name) throws SQLException {
    create(name);
    return DriverManager.getConnection(urlOf(name));
  }

  /** Shard 0 has the given name, which answers may show. */
  Connection cluster(String name) throws SQLException {
    for (String suffix : List.of("", "_1", "_2", "_3")) {
      create(name + suffix);
    }
    return DriverManager.getConnection(
        urlOf("{" + String.join(",", names) + "}").replaceFirst("jdbc:", "jdbc:sherd:")
            + (url.contains("?") ? "&" : "?")
            + "sherd.defaultDistribution=hash");
  }

  private void execute(String sql) throws SQLException {
    try (Statement statement = admin.createStatement()) {
      statement.execute(sql);
    }
  }

  @Override
  public void close() throws SQLException {
    try (admin) {
      for (String name : names) {
        execute("DROP DATABASE IF EXISTS " + name + (postgres ? " WITH (FORCE)" : ""));
      }
      for (List<String> role : roles()) {
        if (!earlierRoles.contains(role)) {
          execute("DROP ROLE " + role.get(0));
        }
      }
    }
  }
}
