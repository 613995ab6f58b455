package dev.sherd;

import static dev.sherd.testing.Refusals.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sherd.testing.Client;
import dev.sherd.testing.Faults;
import dev.sherd.testing.OnEachBackend;
import dev.sherd.testing.Rows;
import dev.sherd.testing.Shop;
import dev.sherd.testing.Sql;
import dev.sherd.testing.Twin;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.sql.Statement;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Metadata describes the logical database as the backend would. */
class MetaDataTest {
  @OnEachBackend
  void theBackendsOwnCatalogShowsLogicalTablesOnly(Twin twin) throws SQLException {
    String queries =
        """
        [sqlite] SELECT type, name FROM sqlite_master WHERE name NOT LIKE 'sqlite%'
        [sqlite] SELECT m.name, c.name FROM "main".sqlite_schema m, pragma_table_info(m.name) c WHERE m.name = 't'
        [postgresql] SELECT c.relname FROM pg_namespace n, pg_catalog.pg_class c WHERE n.oid = relnamespace AND nspname = 'public'
        [postgresql] SELECT pg_type.typname FROM pg_type JOIN pg_namespace n ON n.oid = typnamespace WHERE nspname = 'public'
        [postgresql] SELECT (SELECT count(*) FROM pg_proc WHERE pronamespace = 2200), (SELECT count(*) FROM pg_trigger)
        [postgresql] SELECT table_name, column_name FROM information_schema.columns WHERE table_schema = 'public'
        [postgresql] SELECT substring(tablename FROM 1 FOR 9) FROM pg_tables WHERE schemaname = 'public'
        [postgresql] SELECT c.relname, count(*) FROM pg_class c WHERE relname = 't' GROUP BY c.oid
        [mariadb] SELECT table_name, column_name FROM information_schema.columns WHERE table_schema = database()
        [mariadb] SELECT t.table_name, constraint_type FROM INFORMATION_SCHEMA.TABLES t LEFT JOIN information_schema.table_constraints USING (table_schema, table_name) WHERE t.table_schema = database()
        """;
    twin.queries(queries);
    twin.create(
        "CREATE TABLE t (id int, p int, PRIMARY KEY (id, p))",
        "DISTRIBUTED BY HASH(id) PARTITION BY VALUE(p)");
    twin.create("CREATE TABLE keyless (size__g2 int)", "");
    twin.create("CREATE TABLE sherd_guardians (n int)", "");
    twin.execute("INSERT INTO t" + Sql.values(1, 9, i -> i + ", 1"));
    twin.queries(queries);
  }

  private static List<List<String>> columns(ResultSet result, String... labels)
      throws SQLException {
    Rows rows = Rows.of(result);
    return Stream.of(labels).map(rows::column).toList();
  }

  @OnEachBackend
  void theProductIsTheBackends(Shop shop) throws Exception {
    shop.same(
        c ->
            List.of(
                c.getMetaData().getDatabaseProductName(),
                c.getMetaData().getDatabaseProductVersion(),
                c.getMetaData().getIdentifierQuoteString()));
    assertThat(shop.sherd().connection().getMetaData().getURL())
        .startsWith("jdbc:sherd:")
        .doesNotContain("password=pw");
  }

  @OnEachBackend
  void tablesColumnsAndKeysHaveLogicalNames(Shop shop) throws Exception {
    assertThat(shop.sherd().tables()).containsExactly("customer", "orders", "product", "region");
    for (String table : shop.plain().tables()) {
      shop.same(
          c ->
              columns(
                  c.getMetaData().getColumns(c.getCatalog(), null, table, "%"),
                  "TABLE_NAME",
                  "COLUMN_NAME",
                  "DATA_TYPE",
                  "TYPE_NAME",
                  "COLUMN_SIZE",
                  "NULLABLE",
                  "ORDINAL_POSITION"));
      shop.same(
          c ->
              columns(
                  c.getMetaData().getPrimaryKeys(c.getCatalog(), null, table),
                  "TABLE_NAME",
                  "COLUMN_NAME",
                  "KEY_SEQ"));
      shop.same(
          c ->
              columns(
                  c.getMetaData().getIndexInfo(c.getCatalog(), null, table, false, true),
                  "TABLE_NAME",
                  "COLUMN_NAME"));
    }
  }

  @OnEachBackend
  void resultsShowNoPhysicalNameOrAddedColumn(Shop shop) throws SQLException {
    for (String sql :
        List.of(
            "SELECT id FROM customer WHERE id = 7",
            "SELECT id FROM orders ORDER BY amount",
            "SELECT MAX(orders.id) FROM orders",
            "SELECT (SELECT MAX(id) FROM product)",
            "SELECT o.id FROM orders o JOIN customer c ON c.tier = o.qty")) {
      try (Statement statement = shop.sherd().connection().createStatement();
          ResultSet result = statement.executeQuery(sql)) {
        ResultSetMetaData meta = result.getMetaData();
        assertThat(meta.getColumnCount()).as(sql).isEqualTo(1);
        assertThat(meta.getTableName(1) + meta.getColumnName(1) + meta.getColumnLabel(1))
            .as(sql)
            .doesNotContain("__g", "sherd_");
        assertThat(result.next()).isTrue();
        assertRefused(() -> result.getObject(2));
      }
    }
  }

  @OnEachBackend
  void everyMethodWithoutArgumentsWorksOrSaysItIsUnsupported(Shop shop) throws Exception {
    try (Client client = shop.cluster().connect();
        PreparedStatement statement =
            client.connection().prepareStatement("SELECT id FROM orders ORDER BY id");
        ResultSet result = statement.executeQuery()) {
      result.next();
      Map<Class<?>, Object> objects =
          Map.of(
              Connection.class,
              client.connection(),
              PreparedStatement.class,
              statement,
              ResultSet.class,
              result,
              DatabaseMetaData.class,
              client.connection().getMetaData());
      Faults faults = new Faults();
      objects.forEach(
          (type, object) ->
              Stream.of(type.getMethods())
                  .filter(
                      method ->
                          method.getParameterCount() == 0
                              && method
                                  .getName()
                                  .matches(
                                      "(get|is|supports)(?!MoreResults|GeneratedKeys|CursorName).*"))
                  .forEach(method -> faults.check(method, () -> invoke(method, object))));
      faults.report();
    }
  }

  private static void invoke(Method method, Object object) throws IllegalAccessException {
    try {
      method.invoke(object);
    } catch (InvocationTargetException e) {
      assertThat(e.getCause()).isInstanceOf(SQLFeatureNotSupportedException.class);
    }
  }
}
