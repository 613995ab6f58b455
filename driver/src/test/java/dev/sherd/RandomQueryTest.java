package dev.sherd;

import dev.sherd.testing.Backend;
import dev.sherd.testing.Faults;
import dev.sherd.testing.QueryGenerator;
import dev.sherd.testing.Shop;
import dev.sherd.testing.Tries;
import java.sql.SQLException;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.lifecycle.AddLifecycleHook;
import net.jqwik.api.lifecycle.AfterProperty;
import net.jqwik.api.lifecycle.PropagationMode;

/** Random queries equal the twin. For a long run, set {@code -Dsherd.test.queries=100000}. */
@AddLifecycleHook(value = Tries.class, propagateTo = PropagationMode.ALL_DESCENDANTS)
class RandomQueryTest {
  private final Faults faults = new Faults();

  @Property(tries = 400)
  void queries(@ForAll Random seeds) throws Exception {
    long seed = seeds.nextLong();
    for (Backend backend : Backend.available()) {
      Shop shop = Shop.shared(backend);
      QueryGenerator.Query query = new QueryGenerator(new Random(seed), backend).next();
      faults.check(backend, () -> compare(shop, query));
    }
  }

  @AfterProperty
  void report() {
    faults.report();
  }

  private static void compare(Shop shop, QueryGenerator.Query query) {
    try {
      if (query.ordered()) {
        shop.ordered(query.sql());
      } else {
        shop.query(query.sql());
      }
    } catch (SQLException | RuntimeException e) {
      throw new AssertionError(query.sql() + "\n  " + e, e);
    }
  }
}
