package dev.sherd.testing;

import static dev.sherd.testing.Backend.SQLITE;

import java.sql.SQLException;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Random;

/**
 * A twin with a small shop in it, shared by all tests of a JVM, which must not change it.
 *
 * <p>{@code customer} is hashed on {@code id}; {@code orders} is hashed on {@code customer_id} and
 * has a partition for each day from 2026-03-01 to 2026-03-06; {@code product} is broadcast; {@code
 * region} is single. Money comes in quarters, so floating-point sums are exact.
 */
public final class Shop extends Twin {
  static final List<String> CITIES =
      List.of("'Oslo'", "'Lima'", "'Kyiv'", "'Pune'", "'Graz'", "NULL");
  static final List<String> STATUSES = List.of("'new'", "'paid'", "'sent'", "NULL");

  private static final Map<Backend, Shop> SHARED = new EnumMap<>(Backend.class);

  private Shop(Backend backend) throws Exception {
    super(backend);
  }

  public static synchronized Shop shared(Backend backend) throws Exception {
    if (!SHARED.containsKey(backend)) {
      Shop shop = new Shop(backend);
      if (backend == SQLITE) {
        Runtime.getRuntime().addShutdownHook(new Thread(shop::removeFiles));
      }
      load(shop);
      shop.check();
      SHARED.put(backend, shop);
    }
    return SHARED.get(backend);
  }

  /** Loads the shop into a twin that a test may change. */
  public static void load(Twin twin) throws SQLException {
    twin.create(
        "CREATE TABLE customer (id bigint PRIMARY KEY, name varchar(40) NOT NULL, city varchar(20),"
            + " tier int, balance decimal(10,2))",
        "DISTRIBUTED BY HASH(id)");
    twin.create(
        """
        CREATE TABLE orders (id bigint NOT NULL, customer_id bigint NOT NULL, product_id int,
          status varchar(10), qty int, amount decimal(10,2), note varchar(80), created_at %s NOT NULL,
          PRIMARY KEY (id, customer_id, created_at))\
        """
            .formatted(twin.backend().timestampType()),
        "DISTRIBUTED BY HASH(customer_id) PARTITION BY VALUE(DATE_FORMAT(created_at, '%Y%m%d'))");
    twin.create(
        "CREATE TABLE product (id int PRIMARY KEY, name varchar(40) NOT NULL, category varchar(20),"
            + " price decimal(10,2))",
        "DISTRIBUTED BY BROADCAST");
    twin.create(
        "CREATE TABLE region (id int PRIMARY KEY, city varchar(20), country varchar(20))",
        "DISTRIBUTED BY SINGLE");

    // Customers 21 to 24 and products 7 and 8 have no orders; customer 25 is missing but has some.
    Random random = new Random(1);
    twin.execute(
        "INSERT INTO customer"
            + Sql.values(
                1,
                24,
                i ->
                    "%d, 'name%02d', %s, %s, %s"
                        .formatted(
                            i,
                            i * 7 % 25,
                            CITIES.get(random.nextInt(6)),
                            i % 7 == 0 ? "NULL" : 1 + i % 3,
                            i % 9 == 0 ? "NULL" : (random.nextInt(900) - 100) / 4.0)));
    twin.execute(
        "INSERT INTO product"
            + Sql.values(
                1,
                8,
                i ->
                    "%d, 'item%d', %s, %s"
                        .formatted(
                            i, i, i == 5 ? "NULL" : i % 2 == 0 ? "'tools'" : "'toys'", i * 2.25)));
    twin.execute(
        "INSERT INTO region VALUES (1, 'Oslo', 'Norway'), (2, 'Lima', 'Peru'), (3, 'Cusco',"
            + " 'Peru'), (4, 'Pune', 'India'), (5, NULL, NULL)");
    twin.execute(
        "INSERT INTO orders"
            + Sql.values(
                1,
                120,
                i ->
                    "%d, %d, %s, %s, %s, %s, %s, '2026-03-0%d %s'"
                        .formatted(
                            i,
                            i % 40 == 0 ? 25 : 1 + random.nextInt(20),
                            i % 17 == 0 ? "NULL" : 1 + random.nextInt(6),
                            STATUSES.get(random.nextInt(4)),
                            i % 13 == 0 ? "NULL" : 1 + random.nextInt(5),
                            i * 37 % 127 * 1.25,
                            i % 3 == 0 ? "NULL" : "'note" + i % 5 + "'",
                            1 + random.nextInt(6),
                            List.of("00:00:00", "09:30:00", "12:00:00", "23:59:59")
                                .get(random.nextInt(4)))));
  }

  private void removeFiles() {
    try {
      close();
    } catch (Exception e) {
      throw new IllegalStateException("Could not remove the shop", e);
    }
  }
}
