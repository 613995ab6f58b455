package dev.sherd.testing;

import static dev.sherd.testing.Refusals.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.function.Executable;

/**
 * Runs each statement on a Sherd cluster and on one plain database, and asserts the same outcome.
 * Only the {@code fails} methods accept a failure, so a mistake in a test's SQL cannot pass.
 */
public sealed class Twin implements Fixture permits Shop {
  private static final Pattern COUNTED =
      Pattern.compile("(?is)\\s*(INSERT|UPDATE|DELETE|REPLACE|MERGE|WITH)\\b.*");

  private final Cluster cluster;
  private final Databases databases;
  private final Client plain;

  public Twin(Backend backend) throws Exception {
    cluster = new Cluster(backend);
    databases = backend.createDatabases(1);
    plain = new Client(backend, DriverManager.getConnection(databases.url(0)));
  }

  public Backend backend() {
    return cluster.backend();
  }

  public Cluster cluster() {
    return cluster;
  }

  public Client sherd() throws SQLException {
    return cluster.sherd();
  }

  public Client plain() {
    return plain;
  }

  public String plainUrl() {
    return databases.url(0);
  }

  /** Runs DDL on both sides, with Sherd's clauses on Sherd's side only. */
  public void create(String ddl, String clauses) throws SQLException {
    plain.execute(ddl);
    sherd().execute(ddl + " " + clauses);
  }

  /** Compares the update count, which it returns. */
  public int execute(String sql, Object... parameters) throws SQLException {
    int expected = plain.execute(sql, parameters);
    int actual = sherd().execute(sql, parameters);
    if (COUNTED.matcher(sql).matches()) {
      assertThat(actual).as("count of %s", Sql.of(sql, parameters)).isEqualTo(expected);
    }
    return actual;
  }

  /** Executes each line, and compares all tables after each. Stops at the first fault. */
  public void script(String script) {
    for (String sql : Sql.lines(backend(), script)) {
      Faults.checkEach(
          List.of(sql),
          line -> {
            execute(line);
            assertSameTables();
          });
    }
  }

  /** Compares a prepared batch's counts. */
  public void batch(String sql, List<? extends List<?>> entries) throws SQLException {
    int[] expected = plain.batch(sql, entries);
    int[] actual = sherd().batch(sql, entries);
    assertThat(actual).as("counts of %s", sql).hasSameSizeAs(expected);
    for (int i = 0; i < expected.length; i++) {
      if (expected[i] != Statement.SUCCESS_NO_INFO) {
        assertThat(actual[i]).as("count %d of %s", i, sql).isEqualTo(expected[i]);
      }
    }
  }

  /** Compares labels, types and rows, in any order. */
  public Rows query(String sql, Object... parameters) throws SQLException {
    Rows expected = plain.rows(sql, parameters);
    Rows actual = sherd().rows(sql, parameters);
    actual.assertSameAs(expected, Sql.of(sql, parameters).toString());
    return actual;
  }

  /** As {@link #query}, for a statement that fully defines its order. */
  public Rows ordered(String sql, Object... parameters) throws SQLException {
    Rows expected = plain.rows(sql, parameters);
    Rows actual = sherd().rows(sql, parameters);
    String what = Sql.of(sql, parameters).toString();
    actual.assertSameAs(expected, what);
    actual.assertSameOrderAs(expected, what);
    return actual;
  }

  /** Runs {@link #query} on each line, and reports every fault. */
  public void queries(String script) {
    Faults.checkEach(Sql.lines(backend(), script), this::query);
  }

  /** Runs {@link #ordered} on each line, and reports every fault. */
  public void orderedQueries(String script) {
    Faults.checkEach(Sql.lines(backend(), script), this::ordered);
  }

  /** Asserts that both sides fail with the same SQLState and vendor code. Returns Sherd's error. */
  public SQLException fails(String sql, Object... parameters) throws SQLException {
    Client sherd = sherd();
    return sameFailure(
        Sql.of(sql, parameters).toString(),
        assertRefused(() -> plain.execute(sql, parameters)),
        () -> sherd.execute(sql, parameters));
  }

  /** As {@link #fails(String, Object...)}, for any JDBC calls. */
  public SQLException fails(Work<?> work) throws SQLException {
    Connection sherd = sherd().connection();
    return sameFailure(
        "the calls", assertRefused(() -> work.on(plain.connection())), () -> work.on(sherd));
  }

  /** Asserts the same count or the same duplicate-key failure. Returns whether it succeeded. */
  public boolean executeOrFail(Sql sql) throws SQLException {
    Object[] parameters = sql.parameters().toArray();
    Client sherd = sherd();
    int expected;
    try {
      expected = plain.execute(sql.text(), parameters);
    } catch (SQLException failure) {
      assertThat(failure.getMessage())
          .as("a failure that is no broken constraint")
          .containsPattern("(?i)unique|duplicate|foreign key");
      Executable write = () -> sherd.execute(sql.text(), parameters);
      if (backend() == Backend.MYSQL) {
        // Its versions differ on which of two broken constraints they report.
        assertThat(assertThrows(SQLException.class, write).getSQLState())
            .isEqualTo(failure.getSQLState());
      } else {
        sameFailure(sql.toString(), failure, write);
      }
      return false;
    }
    assertThat(sherd.execute(sql.text(), parameters)).as("count of %s", sql).isEqualTo(expected);
    return true;
  }

  /** Makes the same JDBC calls on both sides, and asserts that they return equal values. */
  public <T> T same(Work<T> work) throws Exception {
    T expected = work.on(plain.connection());
    T actual = work.on(sherd().connection());
    assertThat(actual).isEqualTo(expected);
    return actual;
  }

  public void begin() throws SQLException {
    for (Client side : List.of(plain, sherd())) {
      side.connection().setAutoCommit(false);
    }
  }

  /** Commits and returns to auto-commit. */
  public void commit() throws SQLException {
    for (Client side : List.of(plain, sherd())) {
      side.connection().commit();
      side.connection().setAutoCommit(true);
    }
  }

  /** Rolls back and returns to auto-commit. */
  public void rollback() throws SQLException {
    for (Client side : List.of(plain, sherd())) {
      side.connection().rollback();
      side.connection().setAutoCommit(true);
    }
  }

  public void assertSameTables() throws SQLException {
    for (String table : plain.tables()) {
      query("SELECT * FROM " + backend().quote(table));
    }
  }

  @Override
  public void check() throws SQLException {
    assertSameTables();
    cluster.check();
  }

  @Override
  public void close() throws Exception {
    try (databases;
        cluster) {
      plain.close();
    }
  }

  private static SQLException sameFailure(String what, SQLException expected, Executable action) {
    SQLException actual = assertThrows(SQLException.class, action, what);
    assertThat(actual.getSQLState() + "/" + actual.getErrorCode())
        .as("SQLState/vendor code of %s: %s", what, actual)
        .isEqualTo(expected.getSQLState() + "/" + expected.getErrorCode());
    return actual;
  }

  /** Runs each line on the plain database and on shard 0, before Sherd has seen it. */
  public void before(String script) throws SQLException {
    plain.script(script);
    cluster.shard(0).script(script);
  }
}
