package dev.sherd;

import static dev.sherd.testing.Backend.POSTGRESQL;
import static dev.sherd.testing.Refusals.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sherd.testing.Client;
import dev.sherd.testing.Cluster;
import dev.sherd.testing.Faults;
import dev.sherd.testing.OnEachBackend;
import dev.sherd.testing.Sql;
import dev.sherd.testing.Twin;
import java.math.BigDecimal;
import java.sql.Array;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.OffsetDateTime;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import javax.sql.rowset.serial.SerialBlob;

/** PostgreSQL's own SQL means the same on a cluster. */
class PostgresDialectTest {
  @OnEachBackend(only = POSTGRESQL)
  void largeObjectsStayOnShardZero(Cluster cluster) throws Exception {
    Client sherd = cluster.sherd();
    sherd.script(
        "CREATE TABLE files (id int PRIMARY KEY, body oid)\nCREATE TABLE t (id int PRIMARY KEY)\nINSERT INTO t"
            + Sql.values(1, 8, Integer::toString));
    cluster.refusesWith(
        "0A000", "CREATE TABLE u (id int, body oid) DISTRIBUTED BY BROADCAST", "bytea");
    cluster.refusesWith("0A000", "ALTER TABLE t ADD COLUMN body oid", "bytea");
    cluster.refusesWith("0A000", "ALTER TABLE files DISTRIBUTED BY HASH(id)", "bytea");
    sherd.connection().setAutoCommit(false);
    try (PreparedStatement insert =
        sherd.connection().prepareStatement("INSERT INTO files VALUES (?, ?)")) {
      for (byte id = 1; id <= 8; id++) {
        insert.setInt(1, id);
        insert.setBlob(2, new SerialBlob(new byte[] {id}));
        insert.executeUpdate();
      }
    }
    sherd.connection().commit();
    try (Statement statement = sherd.connection().createStatement();
        ResultSet rows =
            statement.executeQuery("SELECT body FROM files JOIN t USING (id) ORDER BY id")) {
      for (byte id = 1; id <= 8; id++) {
        assertThat(rows.next()).isTrue();
        assertThat(rows.getBlob(1).getBytes(1, 1)).containsExactly(id);
      }
    }
  }

  private static void createItems(Twin twin) throws SQLException {
    twin.create(
        "CREATE TABLE item (id bigint PRIMARY KEY, kind text, n int, price numeric(10, 2))",
        "DISTRIBUTED BY HASH(id)");
    twin.execute(
        "INSERT INTO item"
            + Sql.values(
                1,
                30,
                i -> "%d, 'k%d', %s, %d.25".formatted(i, i % 4, i % 7 == 0 ? null : i % 5, i)));
  }

  @OnEachBackend(only = POSTGRESQL)
  void unquotedNamesFoldAndQuotedOnesKeepTheirCase(Twin twin) throws SQLException {
    twin.create("CREATE TABLE Item (Id int PRIMARY KEY, v int)", "DISTRIBUTED BY HASH(ID)");
    twin.create(
        "CREATE TABLE \"Item\" (\"Id\" int PRIMARY KEY, id int, \"a\"\"b\" text)",
        "DISTRIBUTED BY HASH(\"Id\")");
    twin.execute("INSERT INTO ITEM" + Sql.values(1, 12, i -> i + ", 0"));
    twin.execute("INSERT INTO \"Item\"" + Sql.values(1, 12, i -> i + ", " + (13 - i) + ", 'x'"));
    twin.queries(
        """
        SELECT * FROM "item" WHERE "id" = 3
        SELECT * FROM "Item" WHERE Id = 3
        SELECT "a""b", "Item"."Id" AS "Key", id AS Other FROM "Item" WHERE "Id" = 3
        SELECT item.id, "Item"."Id" FROM item JOIN "Item" ON item.id = "Item".id
        SELECT COUNT(*) AS "Total", MAX("Id") FROM "Item"
        SELECT $$FROM item ?$$, $x$'$x$, E'it\\'s item' FROM item WHERE id = 2
        SELECT id /* a /* nested */ FROM "Item" */ FROM item WHERE id = 2
        """);
    twin.fails("SELECT * FROM \"ITEM\"");
    twin.fails("SELECT \"Id\" FROM item");
  }

  @OnEachBackend(only = POSTGRESQL)
  void schemasKeepTablesOfOneNameApart(Twin twin) throws Exception {
    twin.execute("CREATE SCHEMA shop");
    twin.create("CREATE TABLE t (id int, v int)", "DISTRIBUTED BY HASH(id)");
    twin.create(
        "CREATE TABLE shop.t (id int, v int)", "DISTRIBUTED BY HASH(v) PARTITION BY VALUE(id)");
    twin.execute("INSERT INTO public.t" + Sql.values(1, 12, i -> i + ", 1"));
    twin.execute("INSERT INTO shop.t" + Sql.values(1, 12, i -> i % 3 + ", " + i));
    twin.queries(
        """
        SELECT * FROM "shop"."t" WHERE shop.t.v = 4
        SELECT public.t.id, shop.t.v FROM public.t JOIN shop.t ON public.t.id = shop.t.id
        SELECT shop.t.* FROM shop.t
        """);
    twin.same(
        connection ->
            new Client(POSTGRESQL, connection)
                .number("SELECT SUM(v) FROM " + connection.getCatalog() + ".shop.t"));
    for (String path : List.of("shop, public", "public, shop", "nowhere, shop", "DEFAULT")) {
      twin.execute("SET search_path TO " + path);
      twin.execute("UPDATE t SET v = v WHERE id = ?", 1);
      twin.query("SELECT SUM(v) FROM t WHERE id > ?", 0);
      twin.same(Connection::getSchema);
    }
    twin.begin();
    twin.execute("SET LOCAL search_path = shop");
    twin.query("SELECT * FROM t");
    twin.commit();
    twin.query("SELECT * FROM t");
    twin.begin();
    twin.execute("SET search_path = shop");
    twin.rollback();
    twin.query("SELECT * FROM t");
    assertRefused(() -> twin.sherd().execute("DROP SCHEMA shop"));
    twin.execute("DROP TABLE shop.t");
    twin.execute("DROP SCHEMA shop");
    twin.fails("SELECT * FROM shop.t");
  }

  @OnEachBackend(only = POSTGRESQL)
  void castsKeepTheirMeaning(Twin twin) throws SQLException {
    createItems(twin);
    twin.script(
        """
        INSERT INTO item (id) VALUES ('41'::bigint), (CAST(42.5 AS int)), (43.5), (46.5::float8::int)
        UPDATE item SET n = '9'::int WHERE id = '43'::int8
        """);
    twin.queries(
        """
        SELECT * FROM item WHERE id = 6.5::int
        SELECT * FROM item WHERE id = 6.5
        SELECT * FROM item WHERE id::text = '7'
        SELECT * FROM item WHERE id = '123'::varchar(2)::int
        SELECT * FROM item WHERE id = bigint '7'
        SELECT SUM(n)::text, AVG(n)::numeric(5, 1), CAST(MAX(price) AS int), COUNT(*)::int FROM item
        SELECT n::boolean, COUNT(*) FROM item GROUP BY n::boolean
        """);
    twin.ordered("SELECT id FROM item ORDER BY id::text");
    twin.query("SELECT * FROM item WHERE id = ?::bigint", "7");
    assertThat(twin.sherd().route("SELECT * FROM item WHERE id = ?::bigint", "7").shards())
        .hasSize(1);
    twin.fails("SELECT * FROM item WHERE id = 'seven'");
    twin.fails("DELETE FROM item WHERE id = ?", "7");
  }

  @OnEachBackend(only = POSTGRESQL)
  void upsertsAndReturningWork(Twin twin) throws SQLException {
    createItems(twin);
    twin.script(
        """
        INSERT INTO item AS i (id, n) VALUES (1, 5), (2, 5), (31, 5) ON CONFLICT (id) DO UPDATE SET n = i.n + excluded.n
        INSERT INTO item (id, n) VALUES (3, 5), (32, 5) ON CONFLICT ON CONSTRAINT item_pkey DO UPDATE SET n = item.n + 1 WHERE item.n > 3
        UPDATE item SET (kind, n) = ('z', 8) WHERE id IN (4, 5, 6)
        UPDATE item a SET n = b.n FROM item b WHERE a.id = b.id + 1 AND b.id < 5
        DELETE FROM item a USING item b WHERE a.id = b.id AND b.id > 30
        """);
    twin.queries(
        """
        INSERT INTO item (id) VALUES (1), (33), (34), (2) ON CONFLICT DO NOTHING RETURNING *
        INSERT INTO item (id, n) VALUES (1, 1), (35, 1) ON CONFLICT (id) DO UPDATE SET n = 0 RETURNING id, xmax = 0 AS inserted
        UPDATE item SET price = price * 1.1 WHERE n = 2 RETURNING item.id, price AS now, price::text
        DELETE FROM item WHERE kind = 'k3' RETURNING item.*
        """);
    twin.fails("INSERT INTO item (id) VALUES (1), (1) ON CONFLICT (id) DO UPDATE SET n = 0");
    assertThat(twin.fails("INSERT INTO item (id) VALUES (1)").getMessage()).contains("item_pkey");
  }

  @OnEachBackend(only = POSTGRESQL)
  void pagingOrderAndAggregatesArePostgresqls(Twin twin) throws SQLException {
    createItems(twin);
    twin.orderedQueries(
        """
        SELECT id FROM item ORDER BY n, id LIMIT ALL OFFSET 20
        SELECT id FROM item ORDER BY n DESC, id OFFSET 2 LIMIT 5
        SELECT id FROM item ORDER BY n NULLS FIRST, id FETCH FIRST ROW ONLY
        SELECT id FROM item ORDER BY id LIMIT NULL
        SELECT n FROM item ORDER BY n FETCH FIRST 2 ROWS WITH TIES
        SELECT id FROM item ORDER BY id USING > LIMIT 3
        SELECT DISTINCT ON (kind) kind, id FROM item ORDER BY kind, price DESC
        """);
    twin.queries(
        """
        SELECT SUM(n), SUM(id), SUM(price), SUM(n::float8), SUM(n::real), SUM(n::smallint) FROM item
        SELECT AVG(n), AVG(id), AVG(price), AVG(n::float8), SUM(n) / COUNT(n) FROM item
        SELECT kind, AVG(price), AVG(DISTINCT n), MIN(price), COUNT(*) FILTER (WHERE n > 1) FROM item GROUP BY kind
        SELECT SUM(n), AVG(n), MAX(kind), COUNT(n) FROM item WHERE n > 99
        SELECT stddev(n), var_pop(price), bool_and(n > 0), bit_or(n), every(id > 0) FROM item
        SELECT SUM(n * interval '1 hour'), AVG(n * interval '1 day') FROM item
        SELECT kind, string_agg(id::text, ',' ORDER BY id), array_agg(id ORDER BY id DESC) FROM item GROUP BY kind
        SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY price), mode() WITHIN GROUP (ORDER BY kind) FROM item
        SELECT kind, n, COUNT(*), GROUPING(kind, n) FROM item GROUP BY ROLLUP (kind, n)
        SELECT id, kind, SUM(n) FROM item GROUP BY id
        """);
    twin.fails("SELECT id FROM item ORDER BY id LIMIT -1");
    twin.fails("SELECT kind, COUNT(*) FROM item");
  }

  @OnEachBackend(only = POSTGRESQL)
  void anyOfAnArrayVisitsOnlyItsKeysShards(Twin twin) throws Exception {
    createItems(twin);
    Long[] keys = {(long) twin.cluster().keyOn(1), null, (long) twin.cluster().keyOn(3)};
    Array array = twin.sherd().connection().createArrayOf("bigint", keys);
    assertThat(twin.sherd().route("SELECT * FROM item WHERE id = ANY(?)", array).shards())
        .containsExactly(1, 3);
    twin.query("SELECT * FROM item WHERE id = ANY(?)", array);
    twin.query("SELECT COUNT(*) FROM item WHERE id = ANY(?)", (Object) new long[0]);
    twin.query("SELECT * FROM item WHERE id = ANY(?::bigint[])", "{1,2,3}");
    twin.query("SELECT * FROM item WHERE id <> ALL(?)", (Object) new int[] {1, 2});
    twin.query("SELECT * FROM item WHERE id > ANY(?)", (Object) new int[] {25, 28});
    twin.queries(
        """
        SELECT * FROM item WHERE id = ANY(ARRAY[1, 2, 3])
        SELECT * FROM item WHERE id = ANY('{{1,2},{3,4}}')
        SELECT * FROM item WHERE NOT id = ANY('{1,2}')
        """);
    twin.execute("DELETE FROM item WHERE id = ANY(?)", array);
  }

  @OnEachBackend(only = POSTGRESQL)
  void valuesOfEveryTypeSurviveMergingAndGathering(Twin twin) throws SQLException {
    twin.create(
        "CREATE TABLE t (id int, u uuid, z timestamptz, d numeric, j json, b jsonb, a int[], y"
            + " bytea, f float8, c char(4))",
        "DISTRIBUTED BY HASH(id)");
    twin.execute(
        """
        INSERT INTO t SELECT i, md5(i::text)::uuid, timestamptz '2026-03-01 00:00+09' + i * interval '7.000001 hours',
          round(i % 5 * 1.5, i % 5 + 1), json_build_object('k', i), jsonb_build_object('k', i % 3), ARRAY[i % 3, NULL, i],
          decode(md5(i::text), 'hex'), 1.0 / i, 'c' || i % 3 FROM generate_series(1, 20) i\
        """);
    twin.execute("INSERT INTO t (id) VALUES (21)");
    twin.execute(
        "INSERT INTO t (id, z, f) VALUES (22, 'infinity', 'NaN'), (23, '-infinity', '-Infinity')");
    Faults.checkEach(
        List.of("u", "z", "d", "b", "a", "y", "f", "c"),
        column -> {
          twin.ordered("SELECT * FROM t ORDER BY " + column + " DESC, id");
          twin.query("SELECT " + column + ", COUNT(*) FROM t GROUP BY 1");
        });
    twin.queries(
        """
        SELECT t.*, rank() OVER (ORDER BY id) FROM t
        SELECT MIN(z), MAX(z), MAX(a), MAX(f), SUM(d), jsonb_agg(b ORDER BY id) FROM t
        SELECT b ->> 'k', SUM((j ->> 'k')::int) FROM t GROUP BY 1
        SELECT e, COUNT(*) FROM t, unnest(a) e GROUP BY e
        SELECT unnest(a) AS e FROM t ORDER BY 1 LIMIT 9
        SELECT id, a[1:2] FROM t WHERE a @> ARRAY[1] AND b @> '{"k": 1}'
        """);
    twin.query("SELECT id FROM t WHERE b ?? 'k' AND id > ?", 15);
  }

  @OnEachBackend(only = POSTGRESQL)
  void everySpellingOfAKeyFindsItsRow(Twin twin) throws SQLException {
    UUID uuid = UUID.fromString("550e8400-e29b-41d4-a716-446655440000");
    Map<String, List<Object>> spellings =
        Map.of(
            "uuid", List.of(uuid, "'{550E8400E29B41D4A716446655440000}'", "'" + uuid + "'::uuid"),
            "numeric", List.of(new BigDecimal("1.50"), "1.5", "'15e-1'", 1.5),
            "numeric(5, 1)", List.of(new BigDecimal("2.3"), "2.30", "2.25"),
            "bytea", List.of(new byte[] {97, 0}, "'\\x6100'", "'a\\000'"),
            "char(5)", List.of("'ab'", "'ab   '", "'ab '::text"),
            "timestamptz",
                List.of(
                    OffsetDateTime.parse("2026-03-01T09:00+09:00"),
                    "'2026-03-01 00:00:00Z'",
                    "'February 28 2026 19:00 -05'"));
    Faults.checkEach(
        spellings.keySet().stream().sorted().toList(),
        type -> {
          twin.execute("DROP TABLE IF EXISTS t");
          twin.create("CREATE TABLE t (k " + type + ")", "DISTRIBUTED BY HASH(k)");
          for (String sql : List.of("INSERT INTO t VALUES (?)", "DELETE FROM t WHERE k = ?")) {
            for (Object key : spellings.get(type)) {
              if (key instanceof String literal) {
                twin.execute(sql.replace("?", literal));
              } else {
                twin.execute(sql, key);
              }
            }
            assertThat(twin.cluster().storedRows("t")).filteredOn(n -> n > 0).hasSizeLessThan(2);
          }
        });
  }

  @OnEachBackend(only = POSTGRESQL)
  void icuCollationsDecideOrderAndGroups(Twin twin) throws SQLException {
    twin.execute(
        "CREATE COLLATION caseless (provider = icu, locale = 'und-u-ks-level2', deterministic ="
            + " false)");
    twin.create(
        "CREATE TABLE t (id int, k text COLLATE \"en-x-icu\", loose text COLLATE caseless)",
        "DISTRIBUTED BY HASH(k)");
    List<String> words = List.of("a", "B", "b", "A", "ä", "Z", "z", "é", "E", "a ", "_x", "Ä");
    twin.execute(
        "INSERT INTO t" + Sql.values(0, 11, i -> "%d, '%s', '%2$s'".formatted(i, words.get(i))));
    twin.orderedQueries(
        """
        SELECT k FROM t ORDER BY k
        SELECT k FROM t ORDER BY k || 'x' DESC LIMIT 5 OFFSET 1
        SELECT k FROM t ORDER BY k COLLATE "sv-x-icu"
        SELECT k FROM t ORDER BY k COLLATE "C"
        SELECT k, COUNT(*) FROM t GROUP BY k ORDER BY k
        SELECT id FROM t ORDER BY loose, id
        SELECT MIN(k), MAX(k), COUNT(DISTINCT loose) FROM t
        SELECT MIN(id), COUNT(*) FROM t GROUP BY loose ORDER BY 1
        SELECT MIN(id), COUNT(*) FROM t GROUP BY k COLLATE caseless ORDER BY 1
        SELECT id FROM t WHERE k = 'b' COLLATE caseless ORDER BY id
        SELECT id, dense_rank() OVER (ORDER BY loose) FROM t ORDER BY id
        """);
    twin.cluster()
        .refusesWith("0A000", "CREATE TABLE u (k text COLLATE caseless) DISTRIBUTED BY HASH(k)");
  }

  @OnEachBackend(only = POSTGRESQL)
  void anUpdateMayJoinItsTableToItselfByCtid(Twin twin) throws SQLException {
    twin.create("CREATE TABLE t (id int PRIMARY KEY, owner int, v int)", "DISTRIBUTED BY HASH(id)");
    twin.create("CREATE TABLE owner (id int PRIMARY KEY, name text)", "DISTRIBUTED BY HASH(id)");
    twin.script(
        """
        INSERT INTO t SELECT i, i % 3, 0 FROM generate_series(1, 12) AS i
        INSERT INTO owner VALUES (1, 'a'), (2, 'b')
        UPDATE t SET v = p.v + 1 FROM t p JOIN owner o ON o.id = p.owner WHERE o.name = 'a' AND t.ctid = p.ctid
        """);
    assertThat(twin.sherd().number("SELECT SUM(v) FROM t")).isEqualTo(4);
    twin.ordered("SELECT name FROM owner ORDER BY name || 'x' DESC LIMIT (SELECT 1)");
  }

  @OnEachBackend(only = POSTGRESQL)
  void currvalAndSetvalWorkOnASerialColumn(Twin twin) throws SQLException {
    twin.create("CREATE TABLE t (id serial PRIMARY KEY, v int)", "DISTRIBUTED BY HASH(id)");
    twin.fails("SELECT currval('t_id_seq')");
    twin.queries(
        """
        INSERT INTO t (v) VALUES (1), (2), (3) RETURNING id
        SELECT currval('t_id_seq'), lastval()
        SELECT pg_get_serial_sequence('t', 'id')
        SELECT currval(pg_get_serial_sequence('t', 'id'))
        SELECT setval('t_id_seq', 5000)
        INSERT INTO t (v) VALUES (4) RETURNING id
        SELECT setval('public.t_id_seq', 20000, false)
        INSERT INTO t VALUES (DEFAULT, 5) RETURNING id
        INSERT INTO t VALUES (50000, 6) RETURNING id
        SELECT setval(pg_get_serial_sequence('t', 'id'), (SELECT MAX(id) FROM t))
        SELECT nextval('t_id_seq'::regclass)
        SELECT setval('t_id_seq', MAX(id) + 40000) FROM t
        INSERT INTO t (v) VALUES (7) RETURNING id
        SELECT v FROM t WHERE id = currval('t_id_seq')
        """);
  }
}
