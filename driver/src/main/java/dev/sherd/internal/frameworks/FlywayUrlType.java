package dev.sherd.internal.frameworks;

import java.sql.Connection;
import java.sql.Types;
import org.flywaydb.core.api.FlywayException;
import org.flywaydb.core.api.ResourceProvider;
import org.flywaydb.core.api.configuration.Configuration;
import org.flywaydb.core.internal.database.base.BaseDatabaseType;
import org.flywaydb.core.internal.database.base.Database;
import org.flywaydb.core.internal.jdbc.JdbcConnectionFactory;
import org.flywaydb.core.internal.jdbc.StatementInterceptor;
import org.flywaydb.core.internal.parser.Parser;
import org.flywaydb.core.internal.parser.ParsingContext;

/**
 * Tells Flyway the driver of a Sherd URL. Once it is connected, Flyway goes by the product's name,
 * and so treats the cluster as its backend.
 */
public final class FlywayUrlType extends BaseDatabaseType {
  static final String DRIVER = "dev.sherd.SherdDriver";

  public FlywayUrlType() {}

  @Override
  public String getName() {
    return "Sherd";
  }

  @Override
  public int getNullType() {
    return Types.NULL;
  }

  @Override
  public boolean handlesJDBCUrl(String url) {
    return url.startsWith("jdbc:sherd:");
  }

  @Override
  public String getDriverClass(String url, ClassLoader loader) {
    return DRIVER;
  }

  @Override
  public boolean handlesDatabaseProductNameAndVersion(
      String name, String version, Connection connection) {
    return false;
  }

  @Override
  public Database<?> createDatabase(
      Configuration configuration,
      JdbcConnectionFactory connections,
      StatementInterceptor interceptor) {
    throw onlyForUrls();
  }

  @Override
  public Parser createParser(
      Configuration configuration, ResourceProvider resources, ParsingContext context) {
    throw onlyForUrls();
  }

  private static FlywayException onlyForUrls() {
    return new FlywayException(
        "Flyway needs its module for the cluster's backend, such as flyway-database-postgresql.");
  }
}
