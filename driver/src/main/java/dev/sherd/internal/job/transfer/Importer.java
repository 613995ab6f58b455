package dev.sherd.internal.job.transfer;

import dev.sherd.internal.analysis.Namespace;
import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.job.Checksum;
import dev.sherd.internal.metadata.Jobs;
import dev.sherd.internal.session.Session;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.TokenReader;
import dev.sherd.keygen.UuidKeys;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Copies the rows of a query on any JDBC connection into a table. Each chunk is read back before it
 * commits. Rows that are there already are only compared, so a second run goes on where the first
 * ended.
 */
public final class Importer {
  static final int CHUNK_ROWS = 500;

  private final Connection connection;
  private final Session session;
  private final Table table;
  private final boolean sourceWins;
  private final LongConsumer progress;
  private final String job = UuidKeys.next();
  private long rows;

  /**
   * For one import.
   *
   * @param connection the one that the session belongs to
   * @param sourceWins whether a row that differs is updated, instead of being an error
   */
  public Importer(
      Connection connection,
      Session session,
      String name,
      boolean sourceWins,
      LongConsumer progress)
      throws SQLException {
    this.connection = connection;
    this.session = session;
    this.sourceWins = sourceWins;
    this.progress = progress;
    if (session.transactions().inTransaction()) {
      throw SqlState.BAD_TRANSACTION_STATE.error(
          "An import commits as it goes, so it needs auto-commit mode.");
    }
    session.transactions().requireWritable();
    Namespace namespace = session.view().namespace(session.freshCatalog());
    TokenReader in = new TokenReader(namespace.lex(name));
    Table listed = namespace.table(in.qualifiedName());
    in.expectEnd();
    if (listed == null) {
      throw SqlState.UNKNOWN_TABLE.error(
          "There is no table " + name + " to import into. Create it first, with its layout.");
    }
    this.table = listed;
  }

  /** Returns how many rows the query gave. */
  public long run(Connection source, String query) throws SQLException {
    if (source.equals(connection)) {
      throw SqlState.BAD_VALUE.error(
          "The source must be another connection. Within a cluster, use INSERT ... SELECT.");
    }
    Jobs jobs = session.cluster().metadata().jobs();
    jobs.open(job, "import", table.name().name(), "");
    // PostgreSQL streams only inside a transaction.
    boolean autoCommit = source.getAutoCommit();
    source.setAutoCommit(false);
    try (Statement statement = source.createStatement()) {
      statement.setFetchSize(CHUNK_ROWS);
      try (ResultSet given = statement.executeQuery(query)) {
        ImportTarget target = target(given.getMetaData(), source);
        // The rows are as the source's own triggers left them.
        session
            .code()
            .muting(
                true,
                () -> {
                  copy(given, target);
                  return true;
                });
      }
      new ImportedKeys(connection, session, table).reserve();
      jobs.report(job, "", rows, rows);
      jobs.end(job, null);
      return rows;
    } catch (SQLException | RuntimeException e) {
      // A backend's message may quote a row, and any user can read the job's record.
      Jdbc.discard(() -> jobs.end(job, "It stopped after " + rows + " rows."));
      throw e;
    } finally {
      Jdbc.discard(() -> source.setAutoCommit(autoCommit));
    }
  }

  private ImportTarget target(ResultSetMetaData given, Connection source) throws SQLException {
    Dialect dialect = session.cluster().dialect();
    List<String> names = new ArrayList<>();
    for (int i = 1; i <= given.getColumnCount(); i++) {
      String label = given.getColumnLabel(i);
      Column column =
          table.columns().stream()
              .filter(each -> each.name().equalsIgnoreCase(label))
              .min(Comparator.comparing((Column each) -> !each.name().equals(label)))
              .orElse(null);
      if (column == null || column.computed() || names.contains(column.name())) {
        throw SqlState.UNKNOWN_COLUMN.error(
            "The query's column "
                + label
                + " must be a column of "
                + table.name()
                + " that is not generated, and come once. Rename it with AS, or leave it out.");
      }
      names.add(column.name());
    }
    List<Field> fields = new ArrayList<>();
    String select = "SELECT " + dialect.syntax().quoteNames(names) + " FROM ";
    String empty = select + table.name().quoted(dialect.syntax()) + " WHERE 1 = 0";
    try (Statement statement = connection.createStatement();
        ResultSet none = statement.executeQuery(empty)) {
      Field.Result from = new Field.Result(source, given);
      Field.Result to = new Field.Result(connection, none.getMetaData());
      for (String name : names) {
        fields.add(new Field(table.column(name), fields.size() + 1, from, to));
      }
    }
    return new ImportTarget(connection, dialect, table, fields);
  }

  /** Without a key a second run could not tell which rows it has, so all commit together. */
  private void copy(ResultSet given, ImportTarget target) throws SQLException {
    int isolation = connection.getTransactionIsolation();
    if (!session.view().usesOwnConnections()) {
      // Other connections create the partitions, which an older snapshot could not read.
      connection.setTransactionIsolation(Connection.TRANSACTION_READ_COMMITTED);
    }
    connection.setAutoCommit(false);
    try {
      boolean empty = target.hasKey() || target.checksum().rows() == 0;
      Checksum sum = new Checksum();
      for (List<List<@Nullable Object>> chunk = chunk(given, target);
          !chunk.isEmpty();
          chunk = chunk(given, target)) {
        if (target.hasKey()) {
          merge(chunk, target);
          connection.commit();
        } else {
          for (List<@Nullable Object> row : chunk) {
            sum.add(target.hash(row));
          }
          if (empty) {
            target.insert(chunk);
          }
        }
        rows += chunk.size();
        session.cluster().metadata().jobs().report(job, "", rows, rows);
        progress.accept(rows);
      }
      if (!target.hasKey() && !target.checksum().matches(sum)) {
        throw SqlState.BAD_VALUE.error(
            empty
                ? table.name()
                    + " did not store the values as they were given, so nothing was imported. Check its types."
                : table.name()
                    + " has other rows, and the query gives no primary key to tell them by. Import into an empty table, with one query for all rows.");
      }
      connection.commit();
    } finally {
      connection.rollback();
      connection.setAutoCommit(true);
      connection.setTransactionIsolation(isolation);
    }
  }

  private static List<List<@Nullable Object>> chunk(ResultSet given, ImportTarget target)
      throws SQLException {
    List<List<@Nullable Object>> chunk = new ArrayList<>();
    while (chunk.size() < CHUNK_ROWS && !given.isClosed() && given.next()) {
      chunk.add(target.readGiven(given));
    }
    if (chunk.size() < CHUNK_ROWS) {
      given.close();
    }
    return chunk;
  }

  private void merge(List<List<@Nullable Object>> chunk, ImportTarget target) throws SQLException {
    Map<List<@Nullable Object>, List<@Nullable Object>> stored = target.find(chunk);
    List<List<@Nullable Object>> missing = new ArrayList<>();
    List<List<@Nullable Object>> changed = new ArrayList<>();
    for (List<@Nullable Object> row : chunk) {
      List<@Nullable Object> old = stored.get(target.keyOf(row));
      String column = old == null ? null : target.difference(row, old);
      if (column != null && !sourceWins) {
        throw SqlState.DUPLICATE_KEY.error(
            table.name()
                + " has a row with the key "
                + target.keyOf(row)
                + " and another "
                + column
                + ". If it is the same row, use refreshRows; if not, give it another key.");
      }
      if (old == null) {
        missing.add(row);
      } else if (column != null) {
        changed.add(row);
      }
    }
    target.update(changed);
    target.insert(missing);
    stored = missing.isEmpty() && changed.isEmpty() ? stored : target.find(chunk);
    for (List<@Nullable Object> row : chunk) {
      List<@Nullable Object> copy = stored.get(target.keyOf(row));
      String column = copy == null ? "key" : target.difference(row, copy);
      if (column != null) {
        throw SqlState.BAD_VALUE.error(
            table.name()
                + " did not store the "
                + column
                + " of the row "
                + target.keyOf(row)
                + " as it was given. Check its type.");
      }
    }
  }
}
