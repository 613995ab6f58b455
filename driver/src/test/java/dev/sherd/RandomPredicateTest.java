package dev.sherd;

import static dev.sherd.testing.Backend.SQLITE;

import dev.sherd.testing.Backend;
import dev.sherd.testing.Faults;
import dev.sherd.testing.PredicateGenerator;
import dev.sherd.testing.PredicateGenerator.Times;
import dev.sherd.testing.Sql;
import dev.sherd.testing.Tries;
import dev.sherd.testing.Twin;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.lifecycle.AddLifecycleHook;
import net.jqwik.api.lifecycle.AfterProperty;
import net.jqwik.api.lifecycle.BeforeProperty;
import net.jqwik.api.lifecycle.PropagationMode;

/** Pruning never loses a row. For a long run, set {@code -Dsherd.test.predicates=100000}. */
@AddLifecycleHook(value = Tries.class, propagateTo = PropagationMode.ALL_DESCENDANTS)
class RandomPredicateTest {
  private record Table(Twin twin, String name, Times times) {}

  private final List<Twin> twins = new ArrayList<>();
  private final List<Table> tables = new ArrayList<>();
  private final Faults faults = new Faults();

  @BeforeProperty
  void load() throws Exception {
    for (Backend backend : Backend.available()) {
      Twin twin = new Twin(backend);
      twins.add(twin);
      twin.cluster().with("sherd.zone", "America/Lima");
      load(new Table(twin, "daily", Times.NATIVE), "DATE_FORMAT(seen, '%Y%m%d')");
      load(new Table(twin, "monthly", Times.NATIVE), "DATE_FORMAT(seen, '%Y%m')");
      load(new Table(twin, "unix", Times.UNIX_SECONDS), "FROM_UNIXTIME(seen, '%Y%m%d')");
      if (backend == SQLITE) {
        load(new Table(twin, "millis", Times.MILLISECONDS), "DATE_FORMAT(seen, '%Y%m%d')");
        load(new Table(twin, "mixed", Times.MIXED), "DATE_FORMAT(seen, '%Y%m%d')");
      }
    }
  }

  @Property(tries = 300)
  void predicates(@ForAll Random random) {
    for (Table table : tables) {
      Backend backend = table.twin().backend();
      Sql sql =
          new PredicateGenerator(random, backend, table.times())
              .where("SELECT id FROM " + table.name());
      faults.check(
          backend + " " + sql, () -> table.twin().query(sql.text(), sql.parameters().toArray()));
    }
  }

  @AfterProperty
  void report() {
    for (Twin twin : twins) {
      faults.check(twin.backend(), twin::check);
      faults.check(twin.backend(), twin::close);
    }
    faults.report();
  }

  private void load(Table table, String partitioning) throws SQLException {
    Twin twin = table.twin();
    String type = table.times() == Times.UNIX_SECONDS ? "bigint" : twin.backend().timestampType();
    twin.create(
        "CREATE TABLE " + table.name() + " (id int, k int, v int, seen " + type + ")",
        "DISTRIBUTED BY HASH(k) PARTITION BY VALUE(" + partitioning + ")");
    PredicateGenerator values =
        new PredicateGenerator(new Random(1), twin.backend(), table.times());
    Object[] parameters = Stream.generate(values::time).limit(150).toArray();
    twin.execute(
        "INSERT INTO "
            + table.name()
            + Sql.values(
                1, 150, i -> i + ", " + (i % 11 == 0 ? "NULL" : i % 11 - 2) + ", " + i % 7 + ", ?"),
        parameters);
    tables.add(table);
  }
}
