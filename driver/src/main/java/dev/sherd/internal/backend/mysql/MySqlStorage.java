package dev.sherd.internal.backend.mysql;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.backend.Parameters;
import dev.sherd.internal.backend.Storage;
import dev.sherd.internal.backend.Undo;
import dev.sherd.internal.backend.Values;
import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.Index;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.dialect.DdlDialect;
import dev.sherd.internal.dialect.FunctionKind;
import dev.sherd.internal.partition.PartitionId;
import dev.sherd.internal.plan.text.ShardSql;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.sql.Syntax;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** MariaDB's and MySQL's tables, read with SHOW, which sees temporary tables too. */
final class MySqlStorage implements Storage {
  private static final int NO_SUCH_TABLE = 1146;
  private static final int BAD_TABLE_NAME = 1103;
  private static final int INVALID_DEFAULT = 1067;
  private static final int INCORRECT_DATE = 1292;

  /** Key too long, or of a BLOB, JSON, spatial or vector column; too many keys. */
  private static final Set<Integer> NOT_INDEXABLE =
      Set.of(1069, 1071, 1167, 1170, 1252, 1709, 3152, 6133);

  static final String GUARD = "sherd_stand_in_has_no_rows";
  private static final Pattern GUARD_LINE =
      Pattern.compile(",\\n *CONSTRAINT [`\"]?" + GUARD + "\\w*[`\"]? CHECK \\(+1 = 0\\)+");

  /** What {@code sql_generate_invisible_primary_key} adds. Each physical table has its own. */
  private static final Pattern SERVERS_KEY =
      Pattern.compile(
          " *[`\"]my_row_id[`\"] bigint unsigned NOT NULL AUTO_INCREMENT /\\*!80023 INVISIBLE \\*/,\\n");

  /** MySQL starts to print this after an ALTER TABLE, though nobody asked for it. */
  private static final String DEFAULT_TABLESPACE = " /*!50100 TABLESPACE `innodb_system` */";

  /**
   * Named locks belong to the server, not a database, and their names have at most 64 characters.
   */
  private static final String SCHEMA_LOCK = "CONCAT('sherd:', SHA2(DATABASE(), 224))";

  private final boolean mariaDb;
  private final Syntax syntax;
  private final Values values;
  private final DdlDialect ddl;

  MySqlStorage(boolean mariaDb, Syntax syntax, Values values, DdlDialect ddl) {
    this.ddl = ddl;
    this.mariaDb = mariaDb;
    this.syntax = syntax;
    this.values = values;
  }

  @Override
  public void createInternalTable(Connection connection, String table, String columns)
      throws SQLException {
    Jdbc.execute(
        connection,
        "CREATE TABLE IF NOT EXISTS "
            + table
            + " ("
            + ddl.keyed(columns.replace("KEYTEXT", "varchar(255)"))
            + ") ENGINE = InnoDB ROW_FORMAT = DYNAMIC CHARACTER SET utf8mb4 COLLATE "
            + (mariaDb ? "utf8mb4_nopad_bin" : "utf8mb4_0900_bin"));
  }

  @Override
  public List<ObjectName> tables(Connection connection) throws SQLException {
    String sql =
        "SELECT table_name FROM information_schema.tables WHERE table_schema = DATABASE() AND"
            + " table_type IN ('BASE TABLE', 'SYSTEM VERSIONED', 'VIEW')";
    return Jdbc.list(connection, row -> new ObjectName("", row.getString(1)), sql);
  }

  @Override
  public @Nullable Table describe(Connection connection, ObjectName name) throws SQLException {
    String create = createText(connection, name);
    if (create == null) {
      return null;
    }
    List<Column> columns =
        show(connection, MySqlStorage::column, "SHOW FULL COLUMNS FROM " + name.quoted(syntax));
    boolean serversKey = SERVERS_KEY.matcher(create).find();
    columns = serversKey ? columns.subList(1, columns.size()) : columns;
    create = withoutServersKey(create);
    if (!create.startsWith("CREATE TABLE") && !create.startsWith("CREATE TEMPORARY")) {
      return Table.unlisted(name, columns, List.of());
    }
    // Only here are defaults written as SQL.
    List<@Nullable String> defaults = MySqlCreateText.defaults(create, columns.size());
    List<Column> complete = new ArrayList<>();
    for (Column column : columns) {
      String written = defaults.get(complete.size());
      String sql = written == null ? null : exactDefault(connection, name, column, written);
      complete.add(
          new Column(
              column.name(),
              column.type(),
              column.collation(),
              column.nullable(),
              sql,
              column.computed(),
              false,
              null,
              null));
    }
    return Table.unlisted(
        name,
        complete,
        indexes(connection, name).stream()
            .filter(index -> !serversKey || index.kind() != Index.Kind.PRIMARY)
            .toList());
  }

  private static String withoutServersKey(String create) {
    Matcher key = SERVERS_KEY.matcher(create);
    return key.find()
        ? key.replaceFirst("").replaceFirst(",\\n *PRIMARY KEY \\([`\"]my_row_id[`\"]\\)", "")
        : create;
  }

  private static Column column(ResultSet row) throws SQLException {
    String collation = Objects.requireNonNullElse(row.getString("Collation"), "");
    String extra = String.valueOf(row.getString("Extra"));
    boolean computed = extra.contains("VIRTUAL") || extra.contains("STORED");
    return new Column(
        row.getString("Field"),
        row.getString("Type")
            + (extra.contains("INVISIBLE") ? Column.INVISIBLE : "")
            + (extra.contains("on update") ? Column.UPDATES_ITSELF : ""),
        collation,
        row.getString("Null").equals("YES"),
        null,
        computed,
        false,
        null,
        null);
  }

  /**
   * MariaDB garbles bytes, and characters that utf8mb3 lacks, so there a row is made to see them.
   */
  private String exactDefault(
      Connection connection, ObjectName table, Column column, String written) throws SQLException {
    boolean text = !column.collation().isEmpty();
    boolean garbled =
        mariaDb
            && written.startsWith("'")
            && written.chars().anyMatch(c -> c == '?' || (!text && c > '~'));
    if (!garbled || connection.isReadOnly()) {
      return MySqlCreateText.respelled(written, syntax);
    }
    Jdbc.execute(
        connection,
        "CREATE OR REPLACE TEMPORARY TABLE sherd_default AS SELECT "
            + syntax.quoteName(column.name())
            + " AS v FROM "
            + table.quoted(syntax)
            + " LIMIT 0");
    try {
      Jdbc.execute(connection, "INSERT INTO sherd_default () VALUES ()");
      Values.Reader<String> literal =
          row ->
              text
                  ? syntax.quoteString(row.getString(1))
                  : "x'" + HexFormat.of().formatHex(row.getBytes(1)) + "'";
      return show(connection, literal, "SELECT v FROM sherd_default").get(0);
    } finally {
      Jdbc.execute(connection, dropScratch("sherd_default"));
    }
  }

  private List<Index> indexes(Connection connection, ObjectName table) throws SQLException {
    Map<String, Index> indexes = new LinkedHashMap<>();
    show(
        connection,
        row -> {
          String name = row.getString("Key_name");
          Index.Kind kind =
              name.equals("PRIMARY")
                  ? Index.Kind.PRIMARY
                  : row.getInt("Non_unique") == 0 ? Index.Kind.UNIQUE : Index.Kind.PLAIN;
          List<String> columns =
              new ArrayList<>(
                  indexes.containsKey(name)
                      ? requireNonNull(indexes.get(name)).columns()
                      : List.of());
          // A unique prefix does not make rows with equal prefixes share a shard.
          boolean whole =
              row.getString("Column_name") != null
                  && (row.getString("Sub_part") == null || kind == Index.Kind.PLAIN);
          if (whole) {
            columns.add(row.getString("Column_name"));
          }
          boolean exact =
              (whole || kind == Index.Kind.PLAIN)
                  && (!indexes.containsKey(name) || requireNonNull(indexes.get(name)).exact());
          indexes.put(name, new Index(name, kind, List.copyOf(columns), exact));
          return name;
        },
        "SHOW INDEX FROM " + table.quoted(syntax));
    return List.copyOf(indexes.values());
  }

  private @Nullable String createText(Connection connection, ObjectName name) throws SQLException {
    try {
      return show(connection, row -> row.getString(2), "SHOW CREATE TABLE " + name.quoted(syntax))
          .get(0);
    } catch (SQLException e) {
      if (e.getErrorCode() == NO_SUCH_TABLE || e.getErrorCode() == BAD_TABLE_NAME) {
        return null;
      }
      throw e;
    }
  }

  /** Not every SHOW can be prepared. */
  static <T> List<T> show(Connection connection, Values.Reader<T> reader, String sql)
      throws SQLException {
    try (Statement statement = connection.createStatement();
        ResultSet rows = statement.executeQuery(sql)) {
      List<T> all = new ArrayList<>();
      while (rows.next()) {
        all.add(reader.read(rows));
      }
      return all;
    }
  }

  @Override
  public List<String> withoutForeignKeyChecks(List<String> statements) {
    List<String> all =
        new ArrayList<>(
            List.of("SET @sherd_checks = @@foreign_key_checks, foreign_key_checks = 0"));
    all.addAll(statements);
    all.add("SET foreign_key_checks = @sherd_checks");
    return all;
  }

  @Override
  public Map<String, String> storedCode(Connection connection) throws SQLException {
    Map<String, String> code = new HashMap<>();
    Jdbc.forEach(
        connection,
        "SELECT 'view', table_name, view_definition FROM information_schema.views WHERE"
            + " table_schema = DATABASE() UNION ALL SELECT 'trigger', trigger_name,"
            + " action_statement FROM information_schema.triggers WHERE trigger_schema = DATABASE()"
            + " UNION ALL SELECT 'routine', routine_name, routine_definition FROM"
            + " information_schema.routines WHERE routine_schema = DATABASE() UNION ALL SELECT 'event', event_name, event_definition FROM information_schema.events WHERE event_schema = DATABASE()",
        row ->
            code.put(
                "The " + row.getString(1) + " " + row.getString(2),
                String.valueOf(row.getString(3))));
    return code;
  }

  @Override
  public boolean isTemporary(Connection connection, ObjectName name) throws SQLException {
    String create = createText(connection, name);
    return create != null && create.startsWith("CREATE TEMPORARY");
  }

  @Override
  public FunctionKind functionKind(Connection connection, String name) throws SQLException {
    FunctionKind kind =
        Jdbc.first(
            connection,
            row -> row.getBoolean(1) ? FunctionKind.PURE : FunctionKind.VOLATILE,
            "SELECT is_deterministic = 'YES' AND sql_data_access IN ('NO SQL', 'CONTAINS SQL') FROM"
                + " information_schema.routines WHERE routine_schema = DATABASE() AND routine_type"
                + " = 'FUNCTION' AND routine_name = ?",
            name);
    if (kind == null || !mariaDb) {
      return kind == null ? FunctionKind.UNKNOWN : kind;
    }
    // MariaDB has stored aggregates, and tells them apart only to those who may read the text.
    String create =
        show(
                connection,
                row -> Objects.requireNonNullElse(row.getString(3), ""),
                "SHOW CREATE FUNCTION " + syntax.quoteName(name))
            .get(0);
    return create.isEmpty()
        ? FunctionKind.UNKNOWN
        : create.contains(" AGGREGATE FUNCTION ") ? FunctionKind.AGGREGATE : kind;
  }

  /** A crash can leave the table without its record. It is empty then, and may lack new columns. */
  @Override
  public void createPartition(Connection connection, Table table, PartitionId partition)
      throws SQLException {
    String name = table.physical(partition).quoted(syntax);
    Jdbc.execute(connection, "DROP TABLE IF EXISTS " + name);
    Jdbc.execute(
        connection, "CREATE TABLE IF NOT EXISTS " + name + " LIKE " + table.base().quoted(syntax));
  }

  /**
   * A check, since a trigger needs SUPER once the binary log is on. Both servers drop it along with
   * any column, so these statements are to be run again after an ALTER TABLE that drops one.
   */
  @Override
  public List<String> guard(ObjectName standIn) {
    // MySQL wants the name to be unique in the database, also after the table is renamed.
    String name =
        mariaDb
            ? "IF NOT EXISTS " + GUARD
            : GUARD + "_" + UUID.randomUUID().toString().replace("-", "");
    return List.of(
        "ALTER TABLE " + standIn.quoted(syntax) + " ADD CONSTRAINT " + name + " CHECK (1 = 0)");
  }

  @Override
  public Undo lockSchema(Connection connection) throws SQLException {
    if (!Boolean.TRUE.equals(
        Jdbc.first(
            connection,
            row -> row.getBoolean(1),
            "SELECT GET_LOCK(" + SCHEMA_LOCK + ", @@lock_wait_timeout)"))) {
      throw new SQLException(
          "Another connection is changing this shard's schema, and did not finish in time. Try"
              + " again.",
          "HY000",
          MySqlBackend.LOCK_WAIT_TIMEOUT);
    }
    return () -> Jdbc.execute(connection, "DO RELEASE_LOCK(" + SCHEMA_LOCK + ")");
  }

  /** MySQL has no NOWAIT here, so its readers can queue for as long as the lock timeout says. */
  @Override
  public String dropExpired(String quotedName) {
    return "DROP TABLE IF EXISTS " + quotedName + (mariaDb ? " NOWAIT" : "");
  }

  @Override
  public List<String> definition(Connection connection, ObjectName table) throws SQLException {
    String create = createText(connection, table);
    return create == null
        ? List.of()
        : List.of(
            MySqlCreateText.respelled(
                GUARD_LINE
                    .matcher(withoutServersKey(create))
                    .replaceAll("")
                    .replace(DEFAULT_TABLESPACE, ""),
                syntax));
  }

  /** The rows are stored in the primary key, which so has no size of its own. */
  @Override
  public Sizes sizes(Connection connection, ObjectName table) throws SQLException {
    Sizes sizes =
        Jdbc.first(
            connection,
            row -> new Sizes(row.getLong(1), row.getLong(2), null),
            "SELECT data_length, index_length FROM information_schema.tables WHERE table_schema ="
                + " DATABASE() AND table_name = ?",
            table.name());
    return sizes == null ? new Sizes(null, null, null) : sizes;
  }

  @Override
  public void createScratch(
      Connection connection, String name, List<Column> columns, ShardSql empty)
      throws SQLException {
    if (!mariaDb) {
      createAs(connection, name, nullable("(" + empty.sql() + ")"), empty.arguments());
      return;
    }
    // Joined directly, the query's enums would become varchar and its long varchars text.
    String shape = name + "_shape";
    createAs(connection, shape, empty.sql(), empty.arguments());
    try {
      createAs(connection, name, nullable(shape), List.of());
      markJson(connection, name, empty);
    } finally {
      Jdbc.execute(connection, dropScratch(shape));
    }
  }

  /** MariaDB takes a column for JSON only while it has this check, which a copy does not get. */
  private void markJson(Connection connection, String table, ShardSql empty) throws SQLException {
    List<Column> columns =
        show(connection, MySqlStorage::column, "SHOW FULL COLUMNS FROM " + table).stream()
            .filter(Column::visible)
            .toList();
    if (columns.stream().allMatch(column -> column.collation().isEmpty())) {
      return;
    }
    List<String> changes = new ArrayList<>();
    try (PreparedStatement query = connection.prepareStatement(empty.sql())) {
      Parameters.bind(query, empty.arguments(), values);
      ResultSetMetaData described = query.executeQuery().getMetaData();
      for (int i = 0; i < columns.size(); i++) {
        String name = syntax.quoteName(columns.get(i).name());
        if (described.getColumnTypeName(i + 1).equals("JSON")) {
          changes.add(
              "MODIFY "
                  + name
                  + " "
                  + columns.get(i).declaredType(syntax)
                  + " CHECK (json_valid("
                  + name
                  + "))");
        }
      }
    }
    if (!changes.isEmpty()) {
      Jdbc.execute(connection, "ALTER TABLE " + table + " " + String.join(", ", changes));
    }
  }

  /** The outer join makes every column accept NULL, and changes nothing else about it. */
  private static String nullable(String source) {
    return "SELECT sherd_empty.* FROM (SELECT 1) sherd_one LEFT JOIN "
        + source
        + " sherd_empty ON FALSE LIMIT 0";
  }

  private void createAs(Connection connection, String name, String query, List<Argument> arguments)
      throws SQLException {
    MySqlLoader.Work create =
        () -> {
          try (PreparedStatement statement =
              connection.prepareStatement(
                  "CREATE TEMPORARY TABLE "
                      + name
                      + (ddl.surrogateKey().isEmpty() ? "" : " (" + ddl.surrogateKey() + ")")
                      + " AS "
                      + query)) {
            Parameters.bind(statement, arguments, values);
            statement.execute();
          }
        };
    try {
      create.run();
    } catch (SQLException e) {
      if (e.getErrorCode() != INVALID_DEFAULT) {
        throw e;
      }
      MySqlLoader.withIrregularDates(connection, create);
    }
  }

  @Override
  public void indexScratch(Connection connection, String name, List<String> columns)
      throws SQLException {
    for (String column : columns) {
      try {
        Jdbc.execute(
            connection, "ALTER TABLE " + name + " ADD INDEX (" + syntax.quoteName(column) + ")");
      } catch (SQLException e) {
        // A table that holds a zero date cannot be rebuilt under a strict SQL mode.
        boolean zeroDate =
            e.getErrorCode() == INVALID_DEFAULT || e.getErrorCode() == INCORRECT_DATE;
        if (!zeroDate && !NOT_INDEXABLE.contains(e.getErrorCode())) {
          throw e;
        }
      }
    }
  }

  @Override
  public String dropScratch(String name) {
    return "DROP TEMPORARY TABLE IF EXISTS " + name;
  }

  Syntax syntax() {
    return syntax;
  }

  /** A digest puts dots in the place of a list of values. */
  @Override
  public String statisticsQuery() {
    return """
        SELECT REPLACE(digest_text, '(...)', '(?, ?)'), count_star \
        FROM performance_schema.events_statements_summary_by_digest \
        WHERE schema_name = DATABASE() AND digest_text IS NOT NULL""";
  }
}
