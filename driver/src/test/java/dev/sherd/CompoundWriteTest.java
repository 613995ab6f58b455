package dev.sherd;

import dev.sherd.testing.Backend;
import dev.sherd.testing.Cluster;
import dev.sherd.testing.Faults;
import dev.sherd.testing.OnEachBackend;
import dev.sherd.testing.Rows;
import dev.sherd.testing.Sql;
import dev.sherd.testing.Twin;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.List;

/** MERGE, a WITH that writes, and temporary tables: what ORMs use to write several tables. */
class CompoundWriteTest {
  private static void create(Twin twin) throws SQLException {
    twin.create(
        "CREATE TABLE parent (id int PRIMARY KEY, name varchar(20), price numeric(6,2))", "");
    twin.create(
        "CREATE TABLE child (id int PRIMARY KEY, pid int, p int NOT NULL, FOREIGN KEY (pid) REFERENCES parent (id))",
        "DISTRIBUTED BY HASH(id) PARTITION BY VALUE(p)");
    twin.create(
        "CREATE TABLE archive (id int, name varchar(20), price numeric(6,2))",
        "DISTRIBUTED BY BROADCAST");
    twin.execute("INSERT INTO parent" + Sql.values(1, 12, i -> i + ", 'n" + i + "', " + i + ".50"));
    twin.execute(
        "INSERT INTO parent VALUES (20, ?, NULL), (21, 'NULL', 0), (22, NULL, 1)", "a\"b,\\{c} ");
    twin.execute("INSERT INTO child" + Sql.values(1, 6, i -> i + ", " + i + ", " + i % 2));
  }

  @OnEachBackend(only = Backend.POSTGRESQL)
  void aWithWrites(Twin twin) throws Exception {
    create(twin);
    twin.script(
        """
        WITH gone AS (DELETE FROM parent WHERE id >= 20 RETURNING *) INSERT INTO archive SELECT * FROM gone
        WITH gone AS (DELETE FROM child WHERE id = 6), other AS (UPDATE archive SET price = 7) DELETE FROM parent WHERE id = 6
        WITH made AS (INSERT INTO parent VALUES (30, 'x', 1), (31, 'y', 2) RETURNING id) INSERT INTO child SELECT id, id, 5 FROM made
        """);
    twin.queries(
        """
        WITH raised AS (UPDATE parent SET price = price * 2 WHERE id < 5 RETURNING id, price), old AS (SELECT id, price FROM parent) SELECT id, raised.price - old.price AS rise FROM raised JOIN old USING (id)
        WITH d AS (DELETE FROM parent WHERE id = 12 RETURNING *), e AS (WITH z (id) AS (SELECT id FROM d) INSERT INTO archive (id) SELECT id FROM z) SELECT count(*) FROM d
        WITH none AS (DELETE FROM parent WHERE id = 99 RETURNING id) SELECT count(*) FROM none
        WITH ids (id) AS MATERIALIZED (SELECT pid FROM child WHERE p = 1), a (id) AS (DELETE FROM child WHERE pid IN (SELECT id FROM ids) RETURNING id), b AS (DELETE FROM parent WHERE id IN (SELECT id FROM ids) RETURNING id) SELECT count(*) FROM ids
        WITH parent AS (UPDATE child SET id = id + 100 RETURNING id), top AS (WITH m AS (SELECT max(id) FROM parent) SELECT * FROM m) SELECT * FROM top
        """);
    twin.fails(
        "WITH gone AS (DELETE FROM archive RETURNING id) INSERT INTO parent (id) SELECT 2 FROM gone");
    twin.same(
        connection -> {
          try (PreparedStatement statement =
              connection.prepareStatement(
                  "WITH ids AS (SELECT id FROM parent WHERE id > ?), named AS (UPDATE parent SET name = ? WHERE id IN (SELECT id FROM ids)) SELECT id FROM ids ORDER BY id")) {
            statement.setMaxRows(2);
            statement.setInt(1, 3);
            statement.setString(2, "late");
            return Rows.of(statement.executeQuery()).lines();
          }
        });
  }

  @OnEachBackend(only = Backend.POSTGRESQL)
  void aMergeTakesOneRow(Twin twin) throws SQLException {
    create(twin);
    String upsert =
        """
        MERGE INTO parent AS t USING (SELECT CAST(? AS int) id, CAST(? AS varchar(20)) name) AS s ON (t.id = s.id)
        WHEN NOT MATCHED AND s.name IS NULL THEN DO NOTHING
        WHEN NOT MATCHED THEN INSERT (id, name) VALUES (s.id, s.name)
        WHEN MATCHED AND s.name IS NULL THEN DELETE
        WHEN MATCHED AND CASE WHEN t.price > 11 THEN false ELSE true END THEN UPDATE SET name = s.name || t.name
        """;
    for (int id : new int[] {7, 12, 40, 40}) {
      twin.execute(upsert, id, "new");
      twin.assertSameTables();
    }
    twin.execute(upsert, 8, null);
    twin.execute(upsert, 41, null);
    twin.fails(upsert, 1, null);
    twin.batch(upsert, List.of(List.of(50, "a"), List.of(50, "b"), List.of(9, "c")));
    twin.script(
        """
        MERGE INTO child USING (VALUES (1)) v (part) ON p = v.part WHEN MATCHED AND id > 3 THEN UPDATE SET id = id - 100, p = v.part + 1 WHEN MATCHED AND id < 3 THEN DELETE
        MERGE INTO archive a USING (SELECT * FROM parent WHERE id = 20) p ON a.id = p.id WHEN NOT MATCHED THEN INSERT VALUES (p.id, p.name, p.price)
        MERGE INTO archive a USING (SELECT * FROM parent WHERE id = 99) p ON a.id = p.id WHEN NOT MATCHED THEN INSERT DEFAULT VALUES
        """);
  }

  @OnEachBackend(only = Backend.POSTGRESQL)
  void whatOnePartCouldGetWrongIsRefused(Cluster cluster) throws SQLException {
    cluster
        .sherd()
        .script(
            """
        CREATE TABLE t (id int PRIMARY KEY, n int, name text)
        CREATE TABLE own (id int) DISTRIBUTED BY SINGLE
        CREATE TABLE sorted (id int, word text COLLATE "POSIX")
        CREATE SCHEMA wing
        CREATE VIEW wing.seen AS SELECT * FROM t
        CREATE VIEW own_seen AS SELECT * FROM own
        INSERT INTO t VALUES (1, 1, 'a'), (2, 2, 'b')
        INSERT INTO own VALUES (1)
        """);
    Faults.checkEach(
        """
        WITH g AS (DELETE FROM t RETURNING id) SELECT count(*) FROM wing.seen
        WITH seen AS (DELETE FROM t RETURNING id) SELECT count(*) FROM wing.seen
        WITH g AS (DELETE FROM own RETURNING id) SELECT count(*) FROM t, own_seen
        WITH g AS (DELETE FROM own_seen RETURNING id) SELECT count(*) FROM t, own
        WITH q AS (SELECT w FROM sorted x (i, w)), g AS (UPDATE t SET n = 0) SELECT min(w) FROM q
        WITH g AS (DELETE FROM t RETURNING id) MERGE INTO own USING g ON true WHEN MATCHED THEN DELETE
        """
            .lines()
            .toList(),
        sql -> cluster.refusesWith("0A000", sql));
  }

  @OnEachBackend
  void aTemporaryTableJoinsDistributedOnes(Twin twin) throws SQLException {
    create(twin);
    twin.script("[postgresql] CREATE VIEW Picked AS SELECT 1 AS hidden");
    twin.execute("CREATE TEMPORARY TABLE Picked (id int PRIMARY KEY, name varchar(20))");
    twin.execute("INSERT INTO Picked SELECT id, name FROM parent WHERE id BETWEEN 5 AND 9");
    for (int round = 0; round < 2; round++) {
      twin.query("SELECT p.price, k.name FROM parent p JOIN Picked k ON k.name = p.name");
      twin.begin();
      twin.execute("UPDATE parent SET price = price + 1 WHERE id IN (SELECT id FROM Picked)");
      twin.execute("DELETE FROM child WHERE pid IN (SELECT * FROM (SELECT id FROM Picked) sub)");
      if (round == 0) {
        twin.rollback();
      } else {
        twin.commit();
      }
    }
    twin.execute("DROP TABLE Picked");
  }
}
