package dev.sherd.schemas;

import static dev.sherd.testing.Backend.MARIADB;
import static dev.sherd.testing.Backend.MYSQL;
import static dev.sherd.testing.Backend.POSTGRESQL;
import static dev.sherd.testing.Refusals.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sherd.testing.OnEachBackend;
import dev.sherd.testing.Sql;
import dev.sherd.testing.Twin;
import java.sql.SQLException;
import java.util.List;

/** Functions, procedures and DO blocks that name distributed tables. */
class RoutinesTest {
  private static void accounts(Twin twin) throws SQLException {
    twin.execute(
        "CREATE TABLE accounts (id int PRIMARY KEY, owner varchar(20), balance decimal(8, 2) CHECK (balance >= 0))");
    twin.execute(
        "INSERT INTO accounts" + Sql.values(1, 9, id -> id + ", 'o" + id % 3 + "', " + id * 10));
  }

  @OnEachBackend(only = POSTGRESQL)
  void functionsInSqlAreInlined(Twin twin) throws SQLException {
    twin.script(
"""
SET check_function_bodies = off
CREATE FUNCTION total(who text, floor numeric DEFAULT 0) RETURNS numeric LANGUAGE sql STABLE STRICT AS 'SELECT sum(balance) FROM accounts WHERE accounts.owner = who AND balance >= $2'
""");
    accounts(twin);
    twin.script(
"""
CREATE FUNCTION of(owner varchar) RETURNS SETOF accounts LANGUAGE sql AS 'SELECT * FROM accounts WHERE owner = of.owner'
CREATE FUNCTION above(n int) RETURNS TABLE (account int, twice numeric) LANGUAGE sql BEGIN ATOMIC SELECT id, total(owner) * 2 FROM accounts WHERE id > n; END
CREATE FUNCTION rich(a accounts) RETURNS boolean LANGUAGE sql AS 'SELECT a.balance > avg(balance) FROM accounts'
CREATE FUNCTION open(n int) RETURNS int LANGUAGE sql AS $$ DELETE FROM accounts WHERE id = n; INSERT INTO accounts VALUES (n, 'new', 0) RETURNING id + 1 $$
CREATE FUNCTION next() RETURNS int LANGUAGE sql AS 'SELECT max(id) + 1 FROM accounts'
INSERT INTO accounts (id) VALUES (next())
CREATE VIEW totals AS SELECT total('o1') AS one
""");
    twin.queries(
"""
SELECT total('o1'), total(NULL) AS none, total(floor => 50, who => 'o2') AS named
SELECT id, total(owner) FROM accounts WHERE total(owner, balance) > 100
SELECT * FROM of('o2')
SELECT a.id, o.id FROM accounts a, of(a.owner) o WHERE a.id < 3
SELECT * FROM above(6)
SELECT * FROM totals
SELECT open(3), open(30) AS other
SELECT 1 + open(31) * 2
SELECT rich(CAST(ROW(1, 'x', 90) AS accounts))
""");
    twin.query("SELECT total(?)", "o0");
    for (String sql :
        List.of(
            "SELECT open(id) FROM accounts",
            "SELECT a.rich FROM accounts a",
            "INSERT INTO accounts (id) VALUES (next()), (next())",
            "SELECT open(1), (SELECT count(*) FROM accounts)",
            "SELECT CASE WHEN random() > 2 THEN open(1) END",
            "SELECT nullif(1, 1) + open(1)",
            "SELECT open(1) * (2 + CAST(NULL AS int))",
            "CREATE TABLE t (n numeric DEFAULT total('o1'))",
            "CREATE AGGREGATE opens (*) (sfunc = open, stype = int)")) {
      twin.cluster().refusesWith("0A000", sql);
    }
    twin.execute("CREATE OR REPLACE FUNCTION open(n int) RETURNS int LANGUAGE sql AS 'SELECT n'");
    twin.query("SELECT open(id) FROM accounts");
  }

  @OnEachBackend(only = POSTGRESQL)
  void plpgsqlRunsAcrossShards(Twin twin) throws SQLException {
    accounts(twin);
    twin.script(
"""
CREATE FUNCTION move(a int, b int, amount numeric) RETURNS text LANGUAGE plpgsql SET search_path = public AS $$ DECLARE n int; src accounts%ROWTYPE; BEGIN SELECT * INTO STRICT src FROM accounts WHERE id = a FOR UPDATE; UPDATE accounts SET balance = balance + amount WHERE id = b; IF NOT FOUND THEN RETURN 'nobody'; END IF; BEGIN UPDATE accounts SET balance = balance + 1 WHERE id = 9; UPDATE accounts SET balance = balance - amount WHERE id = src.id; GET DIAGNOSTICS n = ROW_COUNT; EXCEPTION WHEN check_violation THEN RETURN SQLSTATE; END; RETURN src.owner || n; END $$
CREATE FUNCTION walk(upto int, OUT step int, OUT what text) RETURNS SETOF record LANGUAGE plpgsql AS $$ DECLARE r record; x int := 0; BEGIN <<outer>> FOR r IN SELECT id, owner FROM accounts ORDER BY id LOOP CONTINUE WHEN r.id = 2; FOR i IN REVERSE 2..1 LOOP EXIT outer WHEN r.id > upto; step := i * r.id; CASE r.owner WHEN 'o0', 'o1' THEN what := to_jsonb(r); ELSE what := NULL; END CASE; RETURN NEXT; END LOOP; END LOOP; WHILE x < 2 LOOP x := x + 1; END LOOP; FOREACH x IN ARRAY ARRAY[x, 7] LOOP RETURN QUERY SELECT x, CAST(max(owner) AS text) FROM accounts WHERE '{"a": 1}'::jsonb ? 'a'; END LOOP; END $$
CREATE FUNCTION first() RETURNS accounts LANGUAGE plpgsql AS $$ DECLARE a accounts; BEGIN SELECT * INTO a FROM accounts ORDER BY id; RETURN a; END $$
CREATE FUNCTION ids() RETURNS SETOF int LANGUAGE plpgsql STABLE AS $$ BEGIN RETURN QUERY EXECUTE 'SELECT id FROM accounts WHERE id > $1' USING (first()).id; END $$
CREATE FUNCTION clash(id int) RETURNS void LANGUAGE plpgsql AS $$ BEGIN DELETE FROM accounts WHERE id = id; END $$
CREATE FUNCTION endless() RETURNS int LANGUAGE plpgsql AS $$ BEGIN PERFORM FROM accounts WHERE id = 1; RETURN endless(); END $$
CREATE PROCEDURE bonus(INOUT n int) LANGUAGE plpgsql AS $$ BEGIN WITH done AS (UPDATE accounts SET balance = balance + n RETURNING 1) SELECT count(*) INTO n FROM done; END $$
DO $$ DECLARE t text; BEGIN PERFORM count(*) FROM accounts; FOR t IN SELECT unnest(ARRAY['c', 'd']) LOOP EXECUTE format('ALTER TABLE accounts ADD COLUMN %I int', t); END LOOP; PERFORM move(9, 8, 1); END $$
""");
    twin.queries(
"""
SELECT move(1, 2, 5)
SELECT move(1, 2, 500), move(1, 99, 1) AS other
SELECT * FROM walk(5)
SELECT * FROM first()
SELECT ids()
SELECT count(*) FROM accounts WHERE id IN (SELECT n FROM ids() n)
CALL bonus(2)
""");
    twin.fails("SELECT move(99, 1, 1)");
    twin.fails("SELECT clash(1)");
    twin.cluster().refusesWith("54000", "SELECT endless()");
    twin.begin();
    twin.query("SELECT move(?, ?, ?)", 3, 4, 1);
    twin.rollback();
    assertRefused(
        () -> twin.sherd().connection().prepareCall("{call bonus(1)}").execute(), "bonus", "CALL");
  }

  @OnEachBackend(only = {MARIADB, MYSQL})
  void proceduresRunAcrossShards(Twin twin) throws SQLException {
    twin.execute(
        "CREATE FUNCTION total(who varchar(20)) RETURNS decimal(10, 2) READS SQL DATA COMMENT 'x' RETURN (SELECT sum(balance) FROM accounts WHERE owner = who)");
    accounts(twin);
    twin.script(
"""
CREATE PROCEDURE move(IN a int, b int, amount decimal(8, 2), OUT outcome varchar(20)) BEGIN DECLARE EXIT HANDLER FOR SQLEXCEPTION BEGIN ROLLBACK; SET outcome = 'it''s off'; END; START TRANSACTION; UPDATE accounts SET balance = balance + amount WHERE id = b; UPDATE accounts SET balance = balance - amount WHERE id = a; COMMIT; SET outcome = 'done'; END
CREATE PROCEDURE walk(upto int) BEGIN DECLARE done, n, added int DEFAULT 0; DECLARE c CURSOR FOR SELECT id FROM accounts WHERE id <= upto ORDER BY id; DECLARE CONTINUE HANDLER FOR NOT FOUND SET done = 1; OPEN c; l: LOOP FETCH c INTO n; IF done THEN LEAVE l; ELSEIF n = 2 THEN ITERATE l; END IF; SET added = added + n; END LOOP l; CLOSE c; REPEAT SET added = added * 2; UNTIL added > 50 END REPEAT; SELECT id, owner FROM accounts WHERE id < added % 10 + 1; END
CREATE FUNCTION richest() RETURNS varchar(20) READS SQL DATA BEGIN DECLARE who varchar(20); SELECT owner INTO who FROM accounts ORDER BY balance DESC LIMIT 1; RETURN who; END
CREATE PROCEDURE half() BEGIN DELETE FROM accounts WHERE id = 5; INSERT INTO accounts VALUES (1, 'again', 0); END
CALL move(1, 2, 5, @first)
CALL move(1, 2, 500, @second)
SET @third = richest()
""");
    for (String sql :
        List.of(
            "SELECT concat(@first, @second, @third)",
            "CALL walk(4)",
            "SELECT id, total(owner) FROM accounts",
            "SELECT id FROM accounts WHERE owner = richest()")) {
      assertThat(twin.sherd().lines(sql))
          .as(sql)
          .containsExactlyInAnyOrderElementsOf(twin.plain().lines(sql));
    }
    twin.fails("CALL half");
    twin.create("CREATE TABLE plain (id int)", "DISTRIBUTED BY SINGLE");
    twin.cluster()
        .refusesWith(
            "0A000", "CREATE TRIGGER t AFTER INSERT ON plain FOR EACH ROW CALL half()", "half");
  }
}
