package dev.sherd;

import dev.sherd.testing.Backend;
import dev.sherd.testing.Faults;
import dev.sherd.testing.Sql;
import dev.sherd.testing.Tries;
import dev.sherd.testing.Twin;
import dev.sherd.testing.WriteGenerator;
import java.util.List;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.lifecycle.AddLifecycleHook;
import net.jqwik.api.lifecycle.PropagationMode;

/**
 * Random writes leave equal tables. For a long run, set {@code -Dsherd.test.writeSequences=1000}.
 */
@AddLifecycleHook(value = Tries.class, propagateTo = PropagationMode.ALL_DESCENDANTS)
class RandomWriteTest {
  @Property(tries = 3)
  void writeSequences(@ForAll Random random) throws Exception {
    for (Backend backend : Backend.available()) {
      try (Twin twin = new Twin(backend)) {
        WriteGenerator.createTables(twin);
        if (backend.isMySqlFamily()) {
          // A snapshot that is older than a new partition would rightly end in 40001.
          twin.execute("SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED");
        }
        WriteGenerator writes = new WriteGenerator(random, backend);
        for (int round = 0; round < 25; round++) {
          boolean inTransaction = random.nextInt(3) == 0;
          if (inTransaction) {
            twin.begin();
          }
          for (int i = 0; i < 4; i++) {
            write(twin, writes.next(), inTransaction);
          }
          if (inTransaction && random.nextBoolean()) {
            twin.commit();
          } else if (inTransaction) {
            twin.rollback();
          }
        }
        twin.check();
      }
    }
  }

  private static void write(Twin twin, Sql sql, boolean inTransaction) {
    Faults.checkEach(
        List.of(twin.backend() + " " + sql),
        unused -> {
          // After an error, PostgreSQL would fail the rest of the transaction.
          boolean needsSavepoint = inTransaction && twin.backend().isPostgres();
          if (needsSavepoint) {
            twin.execute("SAVEPOINT s");
          }
          if (!twin.executeOrFail(sql) && needsSavepoint) {
            twin.execute("ROLLBACK TO SAVEPOINT s");
          }
          twin.assertSameTables();
        });
  }
}
