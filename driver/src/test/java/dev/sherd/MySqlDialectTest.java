package dev.sherd;

import static dev.sherd.testing.Backend.MARIADB;
import static dev.sherd.testing.Backend.MYSQL;

import dev.sherd.testing.Client;
import dev.sherd.testing.Faults;
import dev.sherd.testing.OnEachBackend;
import dev.sherd.testing.Sql;
import dev.sherd.testing.Twin;
import java.math.BigInteger;
import java.sql.SQLException;
import java.util.List;
import java.util.Locale;
import java.util.UUID;

/** MariaDB's and MySQL's own SQL means the same on a cluster. */
class MySqlDialectTest {
  private static void createItems(Twin twin) throws SQLException {
    twin.create(
        "CREATE TABLE item (id bigint PRIMARY KEY, kind varchar(9), n int, price decimal(10, 2))"
            + " ENGINE=InnoDB DEFAULT CHARSET=utf8mb4",
        "DISTRIBUTED BY HASH(id)");
    twin.execute(
        "INSERT INTO item"
            + Sql.values(
                1,
                30,
                i -> "%d, 'k%d', %s, %d.25".formatted(i, i % 4, i % 7 == 0 ? null : i % 5, i)));
  }

  @OnEachBackend(only = {MARIADB, MYSQL})
  void quotesCommentsAndNamesFollowTheServer(Twin twin) throws Exception {
    createItems(twin);
    twin.create("CREATE TABLE `order` (`key` int, `a``b` int)", "DISTRIBUTED BY HASH(`KEY`)");
    twin.execute("INSERT INTO `order` (`Key`, `A``B`)" + Sql.values(1, 12, i -> i + ", 1"));
    twin.queries(
        """
        SELECT `a``b`, `order`.`KEY` FROM `order` WHERE `kEy` = 3
        SELECT ID, "FROM item", 'it\\'s item' FROM item WHERE Id = "7"
        SELECT id FROM item WHERE id = 5--1
        SELECT id FROM item WHERE id = 5 # OR id = 6
        SELECT id FROM item WHERE id = 5 || id = 6
        SELECT id FROM item WHERE id = 5 && n = 0 XOR kind = 'k2'
        SELECT id FROM item WHERE id <=> 9
        SELECT id FROM item FORCE INDEX (PRIMARY) WHERE id < 4
        SELECT SUM(n) 'total', MAX(n) AS "most" FROM item
        """);
    twin.same(
        connection ->
            new Client(twin.backend(), connection)
                .number(
                    "SELECT SUM(%s.item.n) FROM `%1$s`.item".formatted(connection.getCatalog())));
    twin.execute("DELETE FROM item WHERE id = 5 /*! OR id = 6 */");
  }

  @OnEachBackend(only = {MARIADB, MYSQL})
  void theSqlModeOfTheUrlDecidesHowTextIsRead(Twin twin) throws SQLException {
    twin.cluster().with("sessionVariables", "sql_mode=ANSI_QUOTES");
    twin.plain().execute("SET sql_mode = ANSI_QUOTES");
    createItems(twin);
    twin.query("SELECT \"kind\" FROM \"item\" WHERE \"id\" = 12");
    twin.cluster().refusesWith("0A000", "SET sql_mode = 'NO_BACKSLASH_ESCAPES'", "URL");
    // The check of placement reads the shards in the server's own mode.
    twin.execute("DROP TABLE item");
  }

  @OnEachBackend(only = {MARIADB, MYSQL})
  void castsAndImplicitConversionsKeepTheirMeaning(Twin twin) throws SQLException {
    createItems(twin);
    twin.script("INSERT INTO item (id) VALUES ('41'), (42.5), (CAST('44' AS UNSIGNED)), (0x2d)");
    twin.queries(
        """
        SELECT * FROM item WHERE id = '7abc'
        SELECT * FROM item WHERE id = ' 7.0'
        SELECT * FROM item WHERE id = 6.5
        SELECT * FROM item WHERE id IN (TRUE, 0x2d, b'11', 43, 4e0)
        SELECT * FROM item WHERE id = CAST(6.5 AS SIGNED)
        SELECT * FROM item WHERE CONVERT(id, CHAR) = '7'
        SELECT CAST(SUM(n) AS CHAR), CAST(AVG(price) AS DECIMAL(6, 1)), SUM(n) DIV 7 FROM item
        """);
    twin.ordered("SELECT id FROM item ORDER BY CAST(id AS CHAR)");
    twin.cluster().refusesWith("22007", "INSERT INTO item (id) VALUES ('seven')", "seven");
  }

  @OnEachBackend(only = {MARIADB, MYSQL})
  void upsertsAndMultiTableWritesCountAsTheServerDoes(Twin twin) throws SQLException {
    createItems(twin);
    twin.script(
        """
        INSERT INTO item (id, n) VALUES (1, 5), (2, 0), (31, 5) ON DUPLICATE KEY UPDATE n = item.n + VALUES(n)
        [mysql] INSERT INTO item (id, n) VALUES (1, 5), (36, 5) AS fresh ON DUPLICATE KEY UPDATE n = fresh.n
        INSERT IGNORE INTO item (id) VALUES (3), (32), (4), (33)
        REPLACE INTO item (id, n) VALUES (5, 9), (34, 9), (34, 8)
        INSERT INTO item SET id = 35, n = 1
        INSERT item (id) VALUE (37)
        UPDATE item SET n = n + 1, price = n WHERE id < 9
        UPDATE item a JOIN item b ON a.id = b.id SET a.kind = 'z' WHERE b.id > 30
        UPDATE item SET n = 0 ORDER BY id DESC LIMIT 3
        DELETE a FROM item a JOIN item b ON a.id = b.id WHERE b.kind = 'z'
        """);
    twin.queries(
        """
        [mariadb] INSERT INTO item (id, n) VALUES (40, 1), (41, 2), (42, 3) RETURNING id, n * 2 AS twice
        [mariadb] REPLACE INTO item (id) VALUES (40), (43) RETURNING *
        [mariadb] DELETE FROM item WHERE kind = 'k3' RETURNING id, price
        """);
    twin.fails("INSERT INTO item (id) VALUES (1)");
  }

  @OnEachBackend(only = {MARIADB, MYSQL})
  void pagingOrderAndAggregatesAreTheServers(Twin twin) throws SQLException {
    createItems(twin);
    twin.orderedQueries(
        """
        SELECT id FROM item ORDER BY n, id LIMIT 2, 5
        SELECT id FROM item ORDER BY n DESC, id LIMIT 20, 18446744073709551615
        SELECT id FROM item ORDER BY FIELD(kind, 'k2', 'k0'), id LIMIT 5 OFFSET 12
        [mariadb] SELECT n FROM item ORDER BY n FETCH FIRST 2 ROWS WITH TIES
        """);
    twin.queries(
        """
        SELECT SUM(n), SUM(id), SUM(price), SUM(n * 1e0), SUM(n > 1), SUM(n / 3) FROM item
        SELECT AVG(n), AVG(id), AVG(price), AVG(n * 1e0), SUM(n) / COUNT(n), AVG(n) * 1000 FROM item
        SELECT kind, AVG(price), AVG(DISTINCT n), MIN(price), MAX(n), COUNT(DISTINCT n, kind) FROM item GROUP BY kind
        SELECT SUM(n), AVG(n), MAX(kind), COUNT(n), BIT_AND(n) FROM item WHERE n > 99
        SELECT STDDEV(n), VARIANCE(price), BIT_OR(n), BIT_XOR(id) FROM item
        SELECT kind, GROUP_CONCAT(DISTINCT n ORDER BY n DESC SEPARATOR '+') FROM item GROUP BY kind
        SELECT kind, n, COUNT(*) FROM item GROUP BY kind, n WITH ROLLUP
        SELECT kind AS k, SUM(n) AS s FROM item GROUP BY k HAVING s > 11
        """);
    twin.execute("SET div_precision_increment = 8");
    twin.query("SELECT AVG(n), SUM(n) / 7 FROM item");
  }

  @OnEachBackend(only = {MARIADB, MYSQL})
  void valuesOfEveryTypeSurviveMergingAndGathering(Twin twin) throws SQLException {
    twin.create(
        "CREATE TABLE t (id int, u bigint unsigned, d decimal(30, 10), j json, y varbinary(9), e"
            + " enum('z', 'a', 'm'), f float, w time(3), s datetime(6), b boolean, i bit(9))",
        "DISTRIBUTED BY HASH(id)");
    twin.execute(
        "INSERT INTO t"
            + Sql.values(
                1,
                20,
                i ->
                    ("#, 1844674407370955161 * CAST(# DIV 2 AS UNSIGNED), # MOD 5 / 4,"
                            + " JSON_OBJECT('k', # MOD 3), UNHEX(LEFT(SHA2(#, 256), 8)), # MOD 3 + 1,"
                            + " 1 / #, SEC_TO_TIME((# - 9) * 40000.5), '2026-03-01' + INTERVAL # *"
                            + " 7.000001 SECOND, # MOD 2, # * 20")
                        .replace("#", Integer.toString(i))));
    twin.execute("INSERT INTO t (id) VALUES (21)");
    Faults.checkEach(
        List.of("u", "d", "y", "e", "f", "w", "s", "b", "i"),
        column -> {
          twin.ordered("SELECT id FROM t ORDER BY " + column + " DESC, id");
          twin.query("SELECT MIN(id), COUNT(*) FROM t GROUP BY " + column);
        });
    twin.queries(
        """
        SELECT id, u, d, j, y, e, f, CONCAT(w), s, b, RANK() OVER (ORDER BY e, id) FROM t
        SELECT MAX(u), SUM(u), AVG(d), MAX(y), MAX(e), CONCAT(MIN(w)), MAX(s), SUM(f) FROM t
        SELECT e, COUNT(*) FROM t GROUP BY e ORDER BY e LIMIT 2
        SELECT JSON_UNQUOTE(JSON_EXTRACT(j, '$.k')) AS k, COUNT(*) FROM t GROUP BY k
        """);
    // Connector/J cannot read a time past a day, so the last comparison of the tables could not.
    twin.execute("UPDATE t SET w = NULL");
    // The closing comparison uses getObject, which Connector/J refuses for a negative time.
    twin.execute("DROP TABLE t");
  }

  @OnEachBackend(only = {MARIADB, MYSQL})
  void unsignedAndBinaryKeysFindTheirRows(Twin twin) throws SQLException {
    twin.create("CREATE TABLE u (k bigint unsigned PRIMARY KEY)", "DISTRIBUTED BY HASH(k)");
    twin.create("CREATE TABLE b (k binary(4) PRIMARY KEY)", "DISTRIBUTED BY HASH(k)");
    for (int i = 1; i <= 8; i++) {
      BigInteger key = BigInteger.TWO.pow(64).subtract(BigInteger.valueOf(i));
      twin.execute("INSERT INTO u VALUES (?)", key);
      twin.query("SELECT * FROM u WHERE k = " + key);
      twin.query("SELECT * FROM u WHERE k = ?", key.toString());
      twin.execute("INSERT INTO b VALUES (?)", (Object) new byte[] {(byte) -i});
      twin.query("SELECT * FROM b WHERE k = x'%02x000000'".formatted(256 - i));
    }
    twin.query("SELECT * FROM u WHERE k = -1");
    twin.fails("INSERT INTO u VALUES (-1)");
  }

  @OnEachBackend(only = MARIADB)
  void everySpellingOfAUuidIsOneKey(Twin twin) throws SQLException {
    twin.create("CREATE TABLE t (k uuid PRIMARY KEY)", "DISTRIBUTED BY HASH(k)");
    for (int i = 0; i < 8; i++) {
      UUID key = UUID.nameUUIDFromBytes(new byte[] {(byte) i});
      twin.execute("INSERT INTO t VALUES (?)", key);
      twin.query(
          "SELECT * FROM t WHERE k = ?", key.toString().replace("-", "").toUpperCase(Locale.ROOT));
    }
    twin.ordered("SELECT * FROM t ORDER BY k");
  }

  @OnEachBackend(only = {MARIADB, MYSQL})
  void eachCollationDecidesRoutesGroupsAndOrder(Twin twin) {
    List<String> words =
        List.of("a", "A", "a ", "ä", "ae", "a\t", "B", "b  ", "ß", "ss", "s", "Z", "_", "");
    Faults.checkEach(
        Sql.lines(
            twin.backend(),
            """
            utf8mb4_general_ci
            utf8mb4_unicode_ci
            utf8mb4_bin
            latin1_german2_ci
            [mariadb] utf8mb4_nopad_bin
            [mariadb] utf8mb4_uca1400_as_ci
            [mysql] utf8mb4_0900_as_cs
            """),
        collation -> {
          twin.execute("DROP TABLE IF EXISTS t");
          twin.create(
              "CREATE TABLE t (id int, k varchar(9), v varchar(9)) COLLATE " + collation,
              "DISTRIBUTED BY HASH(k)");
          twin.execute(
              "INSERT INTO t"
                  + Sql.values(
                      0, 13, i -> "%d, '%s', '%s'".formatted(i, words.get(i), words.get(13 - i))));
          for (String word : words) {
            twin.query("SELECT id FROM t WHERE k = ?", word);
          }
          twin.orderedQueries(
              """
              SELECT id FROM t ORDER BY k, id
              SELECT id FROM t ORDER BY CONCAT(v, '') DESC, id LIMIT 9
              SELECT id FROM t ORDER BY BINARY k
              SELECT MIN(id), COUNT(*) FROM t GROUP BY k ORDER BY k
              SELECT MIN(id), COUNT(*) FROM t GROUP BY v ORDER BY v
              SELECT COUNT(DISTINCT k), COUNT(DISTINCT v) FROM t
              SELECT a.id, b.id FROM t a JOIN t b ON a.k = b.v ORDER BY 1, 2
              SELECT id FROM t WHERE k = _utf8mb4'A' COLLATE utf8mb4_general_ci ORDER BY id
              """);
        });
  }
}
