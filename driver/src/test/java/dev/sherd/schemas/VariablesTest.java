package dev.sherd.schemas;

import static dev.sherd.testing.Backend.MARIADB;
import static dev.sherd.testing.Backend.MYSQL;
import static dev.sherd.testing.Backend.POSTGRESQL;

import dev.sherd.testing.OnEachBackend;
import dev.sherd.testing.Sql;
import dev.sherd.testing.Twin;
import java.sql.SQLException;

/** In code that Sherd runs, NEW, OLD and variables keep all that their declarations say. */
class VariablesTest {
  @OnEachBackend
  void aFieldKeepsItsCollationAndItsType(Twin twin) throws SQLException {
    twin.script(
"""
CREATE TABLE log (what varchar(9), v varchar(40))
[sqlite] CREATE TABLE t (id int PRIMARY KEY, b text COLLATE NOCASE)
[sqlite] CREATE TRIGGER g AFTER UPDATE ON t BEGIN INSERT INTO log SELECT 'same', new.b WHERE new.b = old.b; INSERT INTO log SELECT 'seen', count(*) FROM log WHERE old.b = v; END
[postgresql] CREATE TABLE t (id int PRIMARY KEY, b text COLLATE "und-x-icu", n numeric(5, 2) DEFAULT 1)
[postgresql] CREATE TABLE history (LIKE t)
[postgresql] CREATE FUNCTION g() RETURNS trigger LANGUAGE plpgsql AS $$ DECLARE r record; BEGIN INSERT INTO log VALUES ('less', old.b < 'B'); r := NEW; r.n := r.n / 3; INSERT INTO log VALUES ('copy', r.n); SELECT * INTO r FROM t WHERE id = 1; r.n := r.n / 7; INSERT INTO log VALUES ('read', r.n); EXECUTE 'INSERT INTO history SELECT ($1).*' USING OLD; EXECUTE 'INSERT INTO history VALUES ($2.*), ($1, $2.b, 0)' USING 9, NEW; RETURN NULL; END $$
[postgresql] CREATE TRIGGER g AFTER UPDATE ON t FOR EACH ROW EXECUTE FUNCTION g()
[mariadb mysql] CREATE TABLE t (id int PRIMARY KEY, b varchar(5) COLLATE utf8mb4_bin, c varchar(5) DEFAULT 'x', w varchar(5) CHARACTER SET latin1 DEFAULT 'é', f float DEFAULT 0.1, j json DEFAULT ('{"a": 1,"b":2}'), e enum('lo', 'hi') DEFAULT 'hi')
[mariadb mysql] CREATE TRIGGER g AFTER UPDATE ON t FOR EACH ROW BEGIN DECLARE v varchar(5) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin DEFAULT 'q'; INSERT INTO log SELECT 'other', new.b FROM dual WHERE new.b <> old.b; INSERT INTO log VALUES ('if', if(v = 'Q', 1, 0)), ('both', concat(new.b, new.c)), ('bytes', length(new.w)), ('float', new.f), ('json', json_object('j', new.j)), ('enum', new.e = 'hi'); INSERT INTO log SELECT 'seen', count(*) FROM t WHERE b = old.b OR c = new.c; END
INSERT INTO t (id, b) VALUES (1, 'a')
UPDATE t SET b = 'A'
""");
    twin.assertSameTables();
    if (twin.backend().isMySqlFamily()) {
      twin.execute("CREATE TRIGGER h BEFORE DELETE ON t FOR EACH ROW SET @n = old.e + 0");
      twin.cluster().refusesWith("0A000", "DELETE FROM t", "ENUM");
    }
  }

  @OnEachBackend(only = {POSTGRESQL, MARIADB, MYSQL})
  void aHandlerLearnsOfItsError(Twin twin) throws SQLException {
    twin.script(
"""
CREATE TABLE t (id int PRIMARY KEY, v varchar(60))
INSERT INTO t VALUES (1, 'one'), (2, 'two')
[postgresql] DO $$ #variable_conflict use_column DECLARE id int NOT NULL := 1; a text; b text; BEGIN UPDATE t SET v = id; BEGIN INSERT INTO t VALUES (1); EXCEPTION WHEN unique_violation THEN GET STACKED DIAGNOSTICS a = CONSTRAINT_NAME, b = PG_EXCEPTION_DETAIL; INSERT INTO t VALUES (3, a), (4, b); END; BEGIN id := NULL; EXCEPTION WHEN data_exception THEN INSERT INTO t VALUES (5, SQLSTATE); END; END $$
[mariadb mysql] CREATE PROCEDURE p() BEGIN DECLARE s char(5); DECLARE n int; DECLARE m text; DECLARE CONTINUE HANDLER FOR SQLEXCEPTION GET DIAGNOSTICS CONDITION 1 s = RETURNED_SQLSTATE, n = MYSQL_ERRNO, m = MESSAGE_TEXT; INSERT INTO t VALUES (1, ''); INSERT INTO t VALUES (n, s); SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = 'mine'; INSERT INTO t VALUES (n, m); END
[mariadb mysql] CALL p()
""");
    twin.assertSameTables();
  }

  @OnEachBackend(only = {POSTGRESQL, MARIADB, MYSQL})
  void aCallMeansWhatItDoesInOneDatabase(Twin twin) throws SQLException {
    twin.script(
"""
CREATE TABLE t (id int PRIMARY KEY, g int, v varchar(9))
INSERT INTO t VALUES (1, 1, 'A'), (2, 1, 'b'), (3, 2, 'c')
[postgresql] SET app.t = 1
[postgresql] CREATE FUNCTION spread(x int) RETURNS bigint LANGUAGE sql AS 'SELECT sum(x) FROM t'
[postgresql] CREATE FUNCTION named(x int) RETURNS text LANGUAGE sql STABLE AS 'SELECT v FROM t WHERE id = x'
[postgresql] CREATE FUNCTION lower(x int) RETURNS text LANGUAGE sql AS 'SELECT v FROM t WHERE id = x'
[postgresql] CREATE FUNCTION wipe() RETURNS void LANGUAGE sql AS 'DELETE FROM t'
[mariadb mysql] CREATE FUNCTION spread(x int) RETURNS bigint READS SQL DATA RETURN (SELECT sum(x) FROM t)
[mariadb mysql] CREATE FUNCTION named(x int) RETURNS varchar(9) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin READS SQL DATA RETURN (SELECT v FROM t WHERE id = x)
""");
    twin.queries(
"""
SELECT spread(2)
SELECT named(1) = 'a', concat(named(2), '!')
SELECT DISTINCT named(g) FROM t ORDER BY named(g)
[postgresql] SELECT named(g), count(*) FROM t GROUP BY named(g)
""");
    for (String sql :
        Sql.lines(
            twin.backend(),
            """
            SELECT spread(id) FROM t
            [postgresql] SELECT lower(CAST('3' AS text))
            [postgresql] SELECT wipe() LIMIT 0
            [postgresql] SELECT * FROM wipe() WHERE false
            """)) {
      twin.cluster().refusesWith("0A000", sql);
    }
  }
}
