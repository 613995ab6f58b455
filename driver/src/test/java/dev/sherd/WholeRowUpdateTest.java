package dev.sherd;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sherd.testing.Backend;
import dev.sherd.testing.Interceptor;
import dev.sherd.testing.OnEachBackend;
import dev.sherd.testing.Overlap;
import dev.sherd.testing.Sql;
import dev.sherd.testing.Twin;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** An UPDATE that assigns every column, as Hibernate's does, whether or not the keys change. */
class WholeRowUpdateTest {
  private static final String SAVE =
      "UPDATE people SET tenant = ?, email = ?, team = ?, note = ? WHERE id = ?";

  private static void create(Twin twin, String layout) throws SQLException {
    twin.script("[sqlite] PRAGMA foreign_keys = ON");
    twin.create("CREATE TABLE teams (id int PRIMARY KEY)", "DISTRIBUTED BY HASH(id)");
    twin.create(
        "CREATE TABLE people (id int PRIMARY KEY, tenant int NOT NULL, email varchar(20) UNIQUE, team int, note varchar(20), FOREIGN KEY (team) REFERENCES teams (id))",
        layout);
    twin.execute("INSERT INTO teams" + Sql.values(1, 3, Integer::toString));
    twin.execute(
        "INSERT INTO people" + Sql.values(1, 8, i -> i + ", " + i + ", 'p" + i + "', 1, ''"));
  }

  @OnEachBackend
  void itKeepsOrChangesEachKindOfKey(Twin twin) throws SQLException {
    for (String key : List.of("id", "tenant")) {
      create(twin, "DISTRIBUTED BY HASH(" + key + ")");
      for (int id = 1; id <= 4; id++) {
        twin.execute(SAVE, id, "p" + id, 1, "only the note", id);
        twin.execute(SAVE, id, "P" + id, 1, "the case", id);
        twin.execute(SAVE, id, "P" + id + " ", 1, "a space", id);
        twin.execute(SAVE, id, null, null, "to NULL", id);
        twin.execute(SAVE, id, null, null, "still NULL", id);
        twin.execute(SAVE, id, "q" + id, 2, "from NULL", id);
        twin.execute(SAVE, id + 20, "q" + id, 2, "another tenant", id);
        twin.fails(SAVE, id + 20, "p8", 2, "a duplicate", id);
        twin.fails(SAVE, id + 20, "q" + id, 9, "no parent", id);
        twin.fails(SAVE, null, "q" + id, 2, "no tenant", id);
        twin.query("SELECT * FROM people WHERE email = ?", "q" + id);
      }
      twin.execute(SAVE, 1, "p1", 1, "no row", 99);
      twin.execute(SAVE + " AND note = 'old'", 5, "p5", 1, "another version", 5);
      twin.execute("UPDATE people SET team = 1, note = 'both' WHERE id = 1 OR id = 5");
      twin.execute("UPDATE people SET team = 2, note = 'listed' WHERE id IN (2, 6)");
      twin.assertSameTables();
      assertThat(twin.sherd().rows("CHECK TABLE people").column("Msg_text")).containsExactly("OK");
      twin.script("DROP TABLE people\nDROP TABLE teams");
    }
  }

  @OnEachBackend(except = Backend.SQLITE)
  void withItsKeysUnchangedItIsOneStatement(Twin twin) throws Exception {
    try (Interceptor driver = new Interceptor(twin.plainUrl())) {
      create(twin, "DISTRIBUTED BY HASH(id)");
      twin.execute(SAVE, 1, "p1", 1, "first", 1);
      List<String> sent = new CopyOnWriteArrayList<>();
      driver.set(
          (call, proceed) -> {
            sent.add(call.sql());
            return proceed.call();
          });
      twin.execute(SAVE, 1, "p1", 1, "second", 1);
      driver.clear();
      assertThat(sent)
          .filteredOn(sql -> sql.contains("__g"))
          .singleElement()
          .asString()
          .contains("UPDATE");
      twin.cluster().disconnect();
    }
  }

  @OnEachBackend(except = Backend.SQLITE)
  void itUndoesTheChangeOfAKeyThatItHasWaitedFor(Twin twin) throws Exception {
    create(twin, "DISTRIBUTED BY HASH(id)");
    String first = "UPDATE people SET email = 'new', team = 2 WHERE id = 1";
    String second = "UPDATE people SET email = 'p1', team = 1, note = 'late' WHERE id = 1";
    assertThat(Overlap.run(twin.cluster(), first, second)).isOne();
    twin.plain().script(first + "\n" + second);
    twin.query("SELECT * FROM people WHERE email = 'p1'");
    twin.execute("UPDATE people SET email = 'new' WHERE id = 2");
  }

  @OnEachBackend(except = Backend.POSTGRESQL)
  void itChangesBothRowsWhoseKeysOnlyHashAlike(Twin twin) throws SQLException {
    String type =
        twin.backend() == Backend.SQLITE
            ? "uuid"
            : "varchar(36) COLLATE utf8mb4_"
                + (twin.backend() == Backend.MARIADB ? "uca1400" : "0900")
                + "_as_cs";
    String lower = "abcdef00-0000-4000-8000-000000000000";
    String upper = "ABCDEF00-0000-4000-8000-000000000000";
    twin.script("[sqlite] PRAGMA foreign_keys = ON");
    twin.create("CREATE TABLE teams (id int PRIMARY KEY)", "DISTRIBUTED BY HASH(id)");
    twin.create(
        "CREATE TABLE people (id %s PRIMARY KEY, team int, n int, FOREIGN KEY (team) REFERENCES teams (id))"
            .formatted(type),
        "DISTRIBUTED BY HASH(id)");
    twin.execute("INSERT INTO teams VALUES (1), (2)");
    twin.execute("INSERT INTO people VALUES (?, 1, 0), (?, 2, 0)", lower, upper);
    twin.execute("UPDATE people SET team = 1, n = 1 WHERE id IN (?, ?)", lower, upper);
  }

  @OnEachBackend(except = Backend.SQLITE)
  void theDefaultOfAKeyIsRefusedByName(Twin twin) throws SQLException {
    create(twin, "DISTRIBUTED BY HASH(id)");
    twin.cluster()
        .refuses(
            "UPDATE people SET email = DEFAULT, note = 'reset' WHERE id = 1", "email", "DEFAULT");
  }
}
