package dev.sherd.internal.engine;

import dev.sherd.internal.backend.Backend;
import dev.sherd.internal.backend.mysql.MySqlBackend;
import dev.sherd.internal.backend.postgres.PostgresBackend;
import dev.sherd.internal.backend.sqlite.SqliteBackend;
import dev.sherd.internal.config.ClusterConfig;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.dialect.postgres.PostgresDialect;
import java.sql.SQLException;

/** The factory of backends: the only class outside their own packages that names them. */
public final class Backends {
  private Backends() {}

  public static Backend of(ClusterConfig config) throws SQLException {
    return switch (config.scheme()) {
      case "sqlite" -> new SqliteBackend(config);
      case "postgresql" -> new PostgresBackend(config);
      default -> new MySqlBackend(config);
    };
  }

  /** Some dialect, which needs no server to describe it. */
  static Dialect sampleDialect() {
    return new PostgresDialect("any", "C", true);
  }
}
