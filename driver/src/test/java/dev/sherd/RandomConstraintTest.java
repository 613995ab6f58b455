package dev.sherd;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sherd.testing.Backend;
import dev.sherd.testing.OnEachBackend;
import dev.sherd.testing.Sql;
import dev.sherd.testing.Twin;
import java.sql.SQLException;
import java.util.Random;
import java.util.regex.Pattern;

/**
 * Random writes to tables with global indexes and foreign keys succeed and fail as the twin's do.
 */
class RandomConstraintTest {
  private static final int WRITES = Integer.getInteger("sherd.test.constraintWrites", 250);

  private final Random random = new Random(Long.getLong("sherd.test.seed", 20260328));

  @OnEachBackend
  void writes(Twin twin) throws SQLException {
    twin.script("[sqlite] PRAGMA foreign_keys = ON");
    twin.create(
        "CREATE TABLE p (id int PRIMARY KEY, mail varchar(9) UNIQUE, team int NOT NULL, day int NOT NULL)",
        "DISTRIBUTED BY HASH(team) PARTITION BY VALUE(day)");
    twin.create(
        "CREATE TABLE c (id int PRIMARY KEY, pid int, tag int, FOREIGN KEY (pid) REFERENCES p (id) ON DELETE CASCADE ON UPDATE CASCADE)",
        "DISTRIBUTED BY RANGE(id) SPLIT AT (10, 20)");
    twin.create(
        "CREATE TABLE loose (k int, cid int, FOREIGN KEY (cid) REFERENCES c (id) ON DELETE SET NULL)",
        "DISTRIBUTED BY HASH(k)");
    twin.sherd()
        .script(
            "CREATE GLOBAL INDEX by_parent ON c (pid)\nCREATE GLOBAL INDEX by_child ON loose (cid) DISTRIBUTED BY RANGE(cid) SPLIT AT (15)");
    int succeeded = 0;
    for (int i = 0; i < WRITES; i++) {
      succeeded += twin.executeOrFail(Sql.of(write(twin.backend()))) ? 1 : 0;
      twin.query(
          pick(
              "SELECT * FROM p WHERE id IN (#, #)",
              "SELECT * FROM p WHERE mail = @",
              "SELECT * FROM c WHERE pid = #",
              "SELECT * FROM loose WHERE cid > #"));
    }
    assertThat(succeeded).isBetween(WRITES / 3, WRITES - 1);
  }

  private String write(Backend backend) {
    String parent = "INTO p VALUES (#, @, ~, ~)";
    return pick(
        "INSERT " + parent,
        "INSERT " + parent,
        "INSERT " + parent + ", (#, @, ~, ~)",
        backend.isMySqlFamily()
            ? "INSERT IGNORE " + parent
            : "INSERT " + parent + " ON CONFLICT DO NOTHING",
        "INSERT "
            + parent
            + (backend.isMySqlFamily()
                ? " ON DUPLICATE KEY UPDATE team = VALUES(team), mail = @"
                : " ON CONFLICT (id) DO UPDATE SET team = excluded.team, mail = @"),
        (backend.isPostgres() || backend == Backend.MYSQL ? "INSERT " : "REPLACE ") + parent,
        "INSERT INTO c VALUES (#, #, ~)",
        "INSERT INTO c SELECT id, id, team FROM p WHERE id NOT IN (SELECT id FROM c)",
        "INSERT INTO loose SELECT ~, id FROM c WHERE tag = ~",
        "UPDATE p SET mail = @ WHERE id = #",
        "UPDATE p SET id = # WHERE mail = @",
        "UPDATE p SET team = ~, day = ~ WHERE team = ~",
        "UPDATE c SET pid = # WHERE id = #",
        "UPDATE c SET tag = ~, pid = pid WHERE pid IN (#, #)",
        "UPDATE loose SET k = ~ WHERE cid < #",
        "DELETE FROM p WHERE mail = @ OR id = #",
        "DELETE FROM c WHERE pid = #",
        "DELETE FROM loose WHERE cid IS NULL OR cid > 25 + ~");
  }

  /** One of the texts, with a key for each #, a mail for each @ and a small number for each ~. */
  private String pick(String... texts) {
    return Pattern.compile("[#@~]")
        .matcher(texts[random.nextInt(texts.length)])
        .replaceAll(
            mark ->
                switch (mark.group()) {
                  case "#" -> Integer.toString(random.nextInt(30));
                  case "~" -> Integer.toString(random.nextInt(4));
                  default ->
                      random.nextInt(8) == 0
                          ? "NULL"
                          : "'" + "mM".charAt(random.nextInt(2)) + random.nextInt(20) + "'";
                });
  }
}
