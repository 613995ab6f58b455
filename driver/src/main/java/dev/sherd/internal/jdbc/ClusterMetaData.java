package dev.sherd.internal.jdbc;

import dev.sherd.internal.backend.Reflection;
import dev.sherd.internal.catalog.Catalog;
import dev.sherd.internal.result.SelfWrapper;
import dev.sherd.internal.session.Session;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.sql.DatabaseMetaData;
import java.sql.ResultSet;
import java.sql.RowIdLifetime;
import java.sql.SQLException;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * DatabaseMetaData for a cluster. A shard answers, product name and version included, because tools
 * choose their dialect by those. Only what Sherd changes is answered here.
 */
final class ClusterMetaData implements InvocationHandler {
  private static final Set<String> SUPPORTED =
      Set.of(
          "supportsBatchUpdates",
          "supportsGetGeneratedKeys",
          "supportsMultipleResultSets",
          "supportsSavepoints");
  private static final Set<String> UNSUPPORTED =
      Set.of(
          "allProceduresAreCallable",
          "deletesAreDetected",
          "insertsAreDetected",
          "othersDeletesAreVisible",
          "othersInsertsAreVisible",
          "othersUpdatesAreVisible",
          "ownDeletesAreVisible",
          "ownInsertsAreVisible",
          "ownUpdatesAreVisible",
          "supportsMultipleOpenResults",
          "supportsNamedParameters",
          "supportsOpenCursorsAcrossCommit",
          "supportsOpenCursorsAcrossRollback",
          "supportsPositionedDelete",
          "supportsPositionedUpdate",
          "supportsRefCursors",
          // This asks about JDBC's ShardingKey API, with which the application does the routing.
          "supportsSharding",
          "supportsStoredFunctionsUsingCallSyntax",
          "supportsStoredProcedures",
          "updatesAreDetected");

  private final LogicalConnection connection;

  private ClusterMetaData(LogicalConnection connection) {
    this.connection = connection;
  }

  static DatabaseMetaData of(LogicalConnection connection) {
    return (DatabaseMetaData)
        Proxy.newProxyInstance(
            ClusterMetaData.class.getClassLoader(),
            new Class<?>[] {DatabaseMetaData.class},
            new ClusterMetaData(connection));
  }

  @Override
  public @Nullable Object invoke(Object proxy, Method method, Object[] arguments)
      throws SQLException {
    return switch (method.getName()) {
      case "equals" -> proxy == arguments[0];
      case "hashCode" -> System.identityHashCode(proxy);
      case "toString" -> "Metadata of " + connection.displayUrl();
      case "unwrap" -> SelfWrapper.unwrap(proxy, (Class<?>) arguments[0]);
      case "isWrapperFor" -> arguments[0] instanceof Class<?> type && type.isInstance(proxy);
      case "getDriverMajorVersion" -> DriverVersion.MAJOR;
      case "getDriverMinorVersion" -> DriverVersion.MINOR;
      default -> askOpenConnection(method, arguments);
    };
  }

  private @Nullable Object askOpenConnection(Method method, Object[] arguments)
      throws SQLException {
    connection.checkOpen();
    String name = method.getName();
    if (SUPPORTED.contains(name) || UNSUPPORTED.contains(name)) {
      return SUPPORTED.contains(name);
    }
    return switch (name) {
      case "getConnection" -> connection;
      case "getURL" -> connection.displayUrl();
      case "getDriverName" -> DriverVersion.NAME;
      case "getDriverVersion" -> DriverVersion.TEXT;
      case "getJDBCMajorVersion" -> 4;
      case "getJDBCMinorVersion" -> 2;
      case "isReadOnly" -> connection.isReadOnly();
      case "getRowIdLifetime" -> RowIdLifetime.ROWID_UNSUPPORTED;
      case "getResultSetHoldability" -> connection.getHoldability();
      case "supportsResultSetHoldability" -> arguments[0].equals(connection.getHoldability());
      case "supportsResultSetType" -> connection.supportsResultType((Integer) arguments[0]);
      case "supportsResultSetConcurrency" ->
          connection.supportsResultType((Integer) arguments[0])
              && arguments[1].equals(ResultSet.CONCUR_READ_ONLY);
      case "getTables" ->
          onSchema(
              schema ->
                  schema.tables(
                      (String) arguments[0],
                      (String) arguments[1],
                      (String) arguments[2],
                      (String[]) arguments[3]));
      case "getColumns" ->
          onSchema(
              schema ->
                  schema.columns(
                      (String) arguments[0],
                      (String) arguments[1],
                      (String) arguments[2],
                      (String) arguments[3]));
      default -> askShard(method, arguments);
    };
  }

  @FunctionalInterface
  private interface Listing {
    MetaRows of(LogicalSchema schema) throws SQLException;
  }

  private ResultSet onSchema(Listing listing) throws SQLException {
    Catalog catalog = connection.ask(Session::freshCatalog);
    return connection
        .askShard(shard -> listing.of(new LogicalSchema(catalog, shard)))
        .toResultSet();
  }

  private @Nullable Object askShard(Method method, Object[] arguments) throws SQLException {
    Object answer =
        connection.<@Nullable Object>askShard(
            shard -> {
              Object found = Reflection.invoke(method, shard.getMetaData(), arguments);
              return found instanceof ResultSet rows ? MetaRows.readVisible(rows) : found;
            });
    return answer instanceof MetaRows rows
        ? withKeys(rows, method.getName(), arguments).toResultSet()
        : answer;
  }

  private MetaRows withKeys(MetaRows rows, String method, Object[] arguments) throws SQLException {
    if (method.matches("get(ImportedKeys|ExportedKeys|CrossReference)")) {
      boolean imported = method.equals("getImportedKeys");
      new KeyMetaData(connection.ask(Session::freshCatalog), connection.getCatalog())
          .complete(
              rows,
              imported ? null : (String) arguments[2],
              method.equals("getExportedKeys") ? null : (String) arguments[imported ? 2 : 5]);
    }
    return rows;
  }
}
