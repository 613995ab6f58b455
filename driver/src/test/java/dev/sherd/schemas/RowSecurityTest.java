package dev.sherd.schemas;

import static dev.sherd.testing.Backend.POSTGRESQL;
import static dev.sherd.testing.Refusals.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sherd.testing.Client;
import dev.sherd.testing.OnEachBackend;
import dev.sherd.testing.Sql;
import dev.sherd.testing.Twin;
import java.sql.SQLException;
import java.util.List;
import java.util.UUID;

/** PostgreSQL's policies, roles and grants. The tests' own user owns the tables. */
class RowSecurityTest {
  private static final String TENANT = "tenant = CAST(current_setting('app.tenant') AS int)";

  /** A role that the tests' user may become, and that has no right on Sherd's own tables. */
  private static String role(Twin twin) throws SQLException {
    String role = "r" + UUID.randomUUID().toString().substring(0, 8);
    twin.cluster()
        .admin(0)
        .execute(
            "CREATE ROLE "
                + role
                + " ROLE "
                + twin.plain().connection().getMetaData().getUserName());
    return role;
  }

  private static void run(Twin twin, String script) throws SQLException {
    for (String sql : Sql.lines(POSTGRESQL, script)) {
      twin.execute(sql);
    }
  }

  @OnEachBackend(only = POSTGRESQL)
  void aPolicyHoldsOnEveryPath(Twin twin) throws SQLException {
    twin.cluster().withShards(2).withSpares(1);
    String role = role(twin);
    twin.execute("ALTER DEFAULT PRIVILEGES IN SCHEMA public GRANT ALL ON TABLES TO " + role);
    twin.create("CREATE TABLE members (tenant int, active boolean)", "DISTRIBUTED BY BROADCAST");
    twin.create(
        "CREATE TABLE docs (id int PRIMARY KEY, tenant int, title text UNIQUE, day date DEFAULT '2026-03-27')",
        "DISTRIBUTED BY HASH(id) PARTITION BY VALUE(day)");
    twin.execute(
        "INSERT INTO docs" + Sql.values(1, 12, id -> id + ", " + id % 3 + ", 't" + id + "'"));
    run(
        twin,
"""
INSERT INTO members VALUES (1, true), (2, false)
CREATE POLICY own ON docs USING (%s AND EXISTS (SELECT FROM members WHERE members.tenant = docs.tenant AND active))
ALTER TABLE docs ENABLE ROW LEVEL SECURITY
"""
            .formatted(TENANT));
    int id = 100;
    for (String move :
        List.of(
            "SELECT 1",
            twin.cluster().adding(2),
            "ALTER CLUSTER REBALANCE",
            "ALTER TABLE docs DISTRIBUTED BY HASH(tenant)")) {
      twin.sherd().execute(move);
      twin.execute(
          "INSERT INTO docs VALUES (%d, 2, NULL, '2026-02-%02d')".formatted(id++, id % 28));
      twin.begin();
      run(twin, "SET LOCAL ROLE " + role + "\nSET LOCAL app.tenant = 1");
      twin.queries(
"""
SELECT * FROM docs
SELECT id FROM docs WHERE title IN ('t1', 't2')
SELECT id FROM docs WHERE title = 't2'
SELECT count(*), count(DISTINCT day) FROM docs
SELECT a.id, b.id, current_setting('app.tenant') FROM docs a JOIN docs b ON a.id = b.id + 3
""");
      run(
          twin,
"""
UPDATE docs SET title = title || '+' WHERE title IN ('t4', 't5')
UPDATE docs SET id = id + 1000 WHERE id BETWEEN 7 AND 9
DELETE FROM docs WHERE title = 't11'
INSERT INTO docs VALUES (%d, 1, NULL, '2026-01-%02d')
UPDATE members SET active = active
"""
              .formatted(id++, id % 28));
      twin.commit();
      twin.assertSameTables();
    }
    run(twin, "SET ROLE " + role + "\nSET app.tenant = 1");
    twin.fails("INSERT INTO docs (id, tenant) VALUES (50, 2)");
    twin.fails("UPDATE docs SET tenant = 2 WHERE id = 1");
    twin.execute("RESET ROLE");
    twin.cluster()
        .refusesWith(
            "0A000",
            "CREATE POLICY other ON members USING (tenant IN (SELECT tenant FROM docs))",
            "BROADCAST");
    twin.cluster()
        .refusesWith("0A000", "ALTER TABLE members DISTRIBUTED BY HASH(tenant)", "policy");
    twin.execute("ALTER TABLE docs FORCE ROW LEVEL SECURITY");
    twin.query("SELECT id FROM docs");
    for (String whole : List.of("ALTER TABLE docs DISTRIBUTED BY HASH(id)", "CHECK TABLE docs")) {
      assertRefused(() -> twin.sherd().execute(whole), "BYPASSRLS");
    }
    twin.execute("ALTER TABLE docs NO FORCE ROW LEVEL SECURITY");
  }

  @OnEachBackend(only = POSTGRESQL)
  void eachCommandHasItsOwnPolicies(Twin twin) throws SQLException {
    String role = role(twin);
    twin.before(
        "CREATE TABLE docs (id int PRIMARY KEY, title text UNIQUE)\nINSERT INTO docs"
            + Sql.values(1, 12, id -> id + ", 't" + id + "'")
            +
"""

ALTER TABLE docs ENABLE ROW LEVEL SECURITY
CREATE POLICY reads ON docs FOR SELECT USING (id > 1)
CREATE POLICY edits ON docs FOR UPDATE USING (id % 2 = 0)
CREATE POLICY drops ON docs FOR DELETE USING (id % 3 = 0)
""");
    twin.sherd().execute("ALTER TABLE docs DISTRIBUTED BY HASH(id)");
    run(
        twin,
"""
CREATE TABLE links (id int PRIMARY KEY, doc int)
INSERT INTO links VALUES (1, 2), (2, 5)
GRANT ALL ON docs, links TO %1$s
CREATE POLICY keeps ON docs AS RESTRICTIVE FOR DELETE TO %1$s USING (id <> 9)
SET ROLE %1$s
UPDATE docs SET title = title || '+' FROM links WHERE doc = docs.id
UPDATE docs SET title = title || '!' WHERE id < 7
DELETE FROM docs WHERE id < 11
"""
            .formatted(role));
    assertRefused(() -> twin.sherd().execute("DELETE FROM docs"), "WHERE");
    assertRefused(
        () -> twin.sherd().execute("UPDATE docs SET id = id + 100 WHERE id > 0"), "policies");
    twin.execute("RESET ROLE");
  }

  @OnEachBackend(only = POSTGRESQL)
  void aHiddenChildIsNeverOrphaned(Twin twin) throws SQLException {
    String role = role(twin);
    run(
        twin,
"""
CREATE TABLE docs (tenant int, id int, PRIMARY KEY (tenant, id))
CREATE TABLE notes (n int PRIMARY KEY, tenant int, id int, FOREIGN KEY (tenant, id) REFERENCES docs ON DELETE CASCADE)
INSERT INTO docs VALUES (1, 1), (1, 2), (2, 1)
INSERT INTO notes VALUES (1, 1, 1), (2, 1, 2), (3, 2, 1)
GRANT ALL ON docs, notes TO %1$s
CREATE POLICY own ON docs USING (%2$s)
CREATE POLICY own ON notes USING (%2$s)
ALTER TABLE docs ENABLE ROW LEVEL SECURITY
ALTER TABLE notes ENABLE ROW LEVEL SECURITY
SET app.tenant = 1
SET ROLE %1$s
DELETE FROM docs WHERE id = 1
RESET ROLE
ALTER POLICY own ON notes USING (n > 2)
SET ROLE %1$s
"""
            .formatted(role, TENANT));
    assertRefused(() -> twin.sherd().execute("DELETE FROM docs WHERE id = 2"), "notes");
    twin.execute("RESET ROLE");
  }

  @OnEachBackend(only = POSTGRESQL)
  void aViewLendsItsOwnersRights(Twin twin) throws SQLException {
    String role = role(twin);
    twin.execute("CREATE TABLE docs (id int PRIMARY KEY, secret text)");
    twin.execute("INSERT INTO docs" + Sql.values(1, 9, id -> id + ", 's'"));
    run(
        twin,
"""
CREATE VIEW odd AS SELECT id FROM docs WHERE id %% 2 = 1
CREATE VIEW total AS SELECT count(*) FROM odd
CREATE VIEW mine WITH (security_invoker) AS SELECT id FROM docs
CREATE VIEW hidden AS SELECT * FROM docs
GRANT SELECT ON odd, total, mine TO %1$s
CREATE SCHEMA own
GRANT ALL ON SCHEMA own TO %1$s
SET ROLE %1$s
CREATE TABLE own.t (id int PRIMARY KEY, u int UNIQUE)
INSERT INTO own.t VALUES (1, 1), (2, 2), (3, 3)
"""
            .formatted(role));
    twin.queries(
        "SELECT * FROM odd\nSELECT * FROM total, odd WHERE id = 3\nSELECT current_user\nSELECT * FROM own.t");
    for (String denied : List.of("docs", "hidden", "mine", "odd, docs")) {
      twin.fails("SELECT * FROM " + denied);
    }
    run(
        twin,
"""
DROP TABLE own.t
RESET ROLE
GRANT SELECT ON docs TO %1$s
CREATE POLICY few ON docs USING (id < 3)
ALTER TABLE docs ENABLE ROW LEVEL SECURITY
SET ROLE %1$s
"""
            .formatted(role));
    twin.queries("SELECT * FROM odd\nSELECT * FROM mine");
    assertRefused(() -> twin.sherd().execute("SELECT * FROM odd, docs"), "security_invoker");
    twin.execute("RESET ROLE");
  }

  @OnEachBackend(only = POSTGRESQL)
  void keysAndDefinersHaveTheOwnersRights(Twin twin) throws SQLException {
    String role = role(twin);
    run(
        twin,
"""
CREATE TABLE parent (id int PRIMARY KEY)
CREATE TABLE child (id int PRIMARY KEY, pid int REFERENCES parent, tag text UNIQUE)
CREATE TABLE audit (who text, id int)
INSERT INTO parent VALUES (1), (2)
INSERT INTO child VALUES (100, 1, 'hidden')
CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER AS $$ BEGIN INSERT INTO audit VALUES (current_user, NEW.id); IF NEW.id = 9 THEN RAISE 'no'; END IF; RETURN NULL; END $$
CREATE TRIGGER note AFTER INSERT ON child FOR EACH ROW EXECUTE FUNCTION note()
ALTER TABLE parent ENABLE ROW LEVEL SECURITY
ALTER TABLE child ENABLE ROW LEVEL SECURITY
CREATE POLICY low ON child USING (id < 100)
GRANT ALL ON child TO %1$s
SET ROLE %1$s
INSERT INTO child VALUES (1, 1), (2, 2)
INSERT INTO child VALUES (3, 1, 'hidden') ON CONFLICT (tag) DO NOTHING
"""
            .formatted(role));
    twin.fails("INSERT INTO child VALUES (4, 3)");
    twin.fails("INSERT INTO child VALUES (9, 1)");
    twin.begin();
    twin.execute("INSERT INTO child VALUES (5, 1)");
    twin.query("SELECT id, current_user FROM child");
    twin.commit();
    twin.fails("SELECT * FROM audit");
    twin.execute("RESET ROLE");
    twin.assertSameTables();
  }

  @OnEachBackend(only = POSTGRESQL)
  void aStatementNeedsNoRightToColumnsThatItLeavesOut(Twin twin) throws SQLException {
    String role = role(twin);
    twin.create(
        "CREATE TABLE goods (id int PRIMARY KEY, size int, until timestamp DEFAULT '2030-01-01 10:00')",
        "DISTRIBUTED BY BROADCAST");
    twin.create(
        "CREATE TABLE sold (id int, good int, part int NOT NULL, margin int)",
        "DISTRIBUTED BY HASH(id) PARTITION BY VALUE(part)");
    run(
        twin,
"""
CREATE INDEX ON sold (good)
INSERT INTO sold VALUES (1, 7, 1, 0), (2, 7, 2, 0), (3, 8, 2, 0)
GRANT SELECT, INSERT (id, size) ON goods TO #
GRANT SELECT (good) ON sold TO #
SET ROLE #
INSERT INTO goods (id, size) VALUES (7, 1)
"""
            .replace("#", role));
    twin.query("SELECT count(*) FROM sold JOIN goods ON goods.id = good WHERE goods.id = 7");
    twin.fails("SELECT sum(margin) FROM sold JOIN goods ON goods.id = good WHERE goods.id = 7");
    twin.execute("RESET ROLE");
  }

  @OnEachBackend(only = POSTGRESQL)
  void aRoleNeedsNoRightToSherdsTablesHoweverItIsTaken(Twin twin) throws SQLException {
    String role = role(twin);
    twin.create(
        "CREATE TABLE visits (id int, d int NOT NULL)",
        "DISTRIBUTED BY HASH(id) PARTITION BY VALUE(d)");
    twin.execute("INSERT INTO visits" + Sql.values(1, 12, id -> id + ", 1"));
    twin.execute("GRANT SELECT ON visits TO " + role);
    for (String set :
        List.of(
            "SET \"role\" = '#'",
            "SET LOCAL \"ROLE\" TO #",
            "SET /* as */ ROLE #",
            "DO $$ BEGIN SET ROLE #; END $$")) {
      try (Client client = twin.cluster().connectAsAnotherJvm()) {
        client.connection().setAutoCommit(false);
        client.execute(set.replace("#", role));
        for (int run = 0; run < 3; run++) {
          assertThat(client.numbers("SELECT id FROM visits")).as(set).hasSize(12);
        }
      }
    }
  }
}
