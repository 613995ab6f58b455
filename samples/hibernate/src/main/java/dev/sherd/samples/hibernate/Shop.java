package dev.sherd.samples.hibernate;

import jakarta.persistence.LockModeType;
import jakarta.persistence.OptimisticLockException;
import java.io.IOException;
import java.nio.file.Files;
import java.time.LocalDate;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.hibernate.JDBCException;
import org.hibernate.SessionFactory;
import org.hibernate.SharedSessionContract;
import org.hibernate.StaleStateException;
import org.hibernate.cfg.Configuration;

/** Does what applications do with Hibernate, and reports each result. */
public final class Shop {
  static final List<Class<?>> ENTITIES =
      List.of(
          Customer.class,
          Purchase.class,
          Product.class,
          Tag.class,
          Payment.class,
          CardPayment.class);
  static final LocalDate OPENING = LocalDate.of(2026, 3, 1);

  private static final List<String> CITIES = List.of("Lagos", "Lima", "Oslo");

  private final SessionFactory factory;
  private final Consumer<String> report;

  Shop(SessionFactory factory, Consumer<String> report) {
    this.factory = factory;
    this.report = report;
  }

  /** Takes the URL of an empty cluster, or makes one of SQLite files. */
  public static void main(String[] args) throws IOException {
    String url =
        args.length > 0
            ? args[0]
            : "jdbc:sherd:sqlite:"
                + Files.createTempDirectory("shop").resolve("shop")
                + "{0..3}.db?sherd.rules=classpath:sharding.sql";
    try (SessionFactory factory =
        configure(url, "create", ENTITIES)
            .addAnnotatedClass(PageView.class)
            .buildSessionFactory()) {
      new Shop(factory, System.out::println).run();
      System.out.println("Bit-reversed keys: " + countViews(factory, 3));
    }
  }

  static Configuration configure(String url, String schemaAction, List<Class<?>> entities) {
    Configuration configuration =
        new Configuration()
            .setProperty("jakarta.persistence.jdbc.url", url)
            .setProperty("hibernate.hbm2ddl.auto", schemaAction)
            .setProperty("hibernate.jdbc.batch_size", 50)
            .setProperty("hibernate.order_inserts", true)
            // Without it, Hibernate's SQLite dialect leaves out the type of an IDENTITY column.
            .setProperty("hibernate.column_ordering_strategy", "legacy");
    entities.forEach(configuration::addAnnotatedClass);
    return configuration;
  }

  static List<Long> countViews(SessionFactory factory, int count) {
    List<PageView> views =
        IntStream.range(0, count).mapToObj(i -> new PageView("/page/" + i)).toList();
    factory.inTransaction(session -> views.forEach(session::persist));
    return views.stream().map(view -> view.id).toList();
  }

  void run() {
    fill();
    query();
    keepConstraints();
    lock();
    changeInBulk();
    goStateless();
  }

  private void fill() {
    factory.inTransaction(
        session -> {
          List<Customer> customers =
              IntStream.rangeClosed(1, 30)
                  .mapToObj(i -> new Customer("c" + i + "@example.com", CITIES.get(i % 3)))
                  .toList();
          customers.forEach(session::persist);
          for (Customer customer : customers) {
            int cents = (int) customer.id * 100;
            session.persist(
                customer.id % 2 == 0
                    ? new Payment(customer, cents)
                    : new CardPayment(customer, cents, customer.id % 3 == 0 ? "debit" : "credit"));
          }
          Tag food = new Tag("food");
          Tag gift = new Tag("gift");
          List<Product> products =
              List.of(
                  new Product("tea", Set.of(food, gift)),
                  new Product("rice", Set.of(food)),
                  new Product("vase", Set.of(gift)),
                  new Product("soap", Set.of()));
          Stream.concat(Stream.of(food, gift), products.stream()).forEach(session::persist);
          for (int i = 0; i < 80; i++) {
            session.persist(
                new Purchase(
                    customers.get(i % 25),
                    OPENING.plusDays(i % 3),
                    products.get(i % 4),
                    1 + i % 7));
          }
        });
  }

  private void query() {
    factory.inTransaction(
        session -> {
          Customer fetched =
              session
                  .createSelectionQuery(
                      "from Customer c join fetch c.purchases p join fetch p.product where c.id = 7",
                      Customer.class)
                  .getSingleResult();
          report.accept(
              "Join fetch: "
                  + fetched.purchases.stream()
                      .map(purchase -> purchase.product.name)
                      .sorted()
                      .toList());
          report.accept("Lazy one-to-many: " + session.find(Customer.class, 8).purchases.size());
          report.accept("By id: " + session.find(Purchase.class, 42).placed);
          report.accept(
              "By many ids: "
                  + session.findMultiple(Customer.class, List.of(3L, 11L, 19L)).stream()
                      .map(customer -> customer.email)
                      .toList());
          report.accept(
              "Third page: "
                  + session
                      .createSelectionQuery(
                          "from Purchase order by quantity desc, id", Purchase.class)
                      .setFirstResult(10)
                      .setMaxResults(5)
                      .getResultList()
                      .stream()
                      .map(purchase -> purchase.id)
                      .toList());
          report.accept(
              "Inheritance: "
                  + session
                      .createSelectionQuery(
                          "from Payment where cents > 2600 order by cents", Payment.class)
                      .getResultList()
                      .stream()
                      .map(payment -> payment instanceof CardPayment card ? card.brand : "cash")
                      .toList());
          show(
              session,
              "select t.name, count(*) from Product p join p.tags t group by t.name order by 1");
          show(
              session,
              "select c.city, sum(p.quantity) from Purchase p join p.customer c join p.product.tags t where t.name = 'gift' group by c.city order by 1");
          show(session, "select c.email from Customer c where c.purchases is empty order by c.id");
        });
  }

  private void show(SharedSessionContract session, String hql) {
    report.accept(
        hql
            + ": "
            + session.createSelectionQuery(hql, Object[].class).getResultList().stream()
                .map(Arrays::toString)
                .toList());
  }

  private void keepConstraints() {
    try {
      factory.inTransaction(session -> session.persist(new Customer("c5@example.com", "Pune")));
    } catch (JDBCException duplicate) {
      report.accept("A second c5: " + duplicate.getClass().getSimpleName());
    }
    Customer stale = factory.fromSession(session -> session.find(Customer.class, 5));
    factory.inTransaction(session -> session.find(Customer.class, 5).email = "five@example.com");
    try {
      factory.inStatelessTransaction(session -> session.update(stale));
    } catch (StaleStateException | OptimisticLockException overtaken) {
      report.accept("An old version is refused");
    }
  }

  private void lock() {
    factory.inTransaction(
        session -> {
          session.find(Customer.class, 9, LockModeType.PESSIMISTIC_WRITE).city = "Pune";
          session.find(Purchase.class, 9, LockModeType.PESSIMISTIC_WRITE).quantity += 10;
          session.find(Payment.class, 9, LockModeType.PESSIMISTIC_READ);
          session.find(Customer.class, 10, LockModeType.OPTIMISTIC_FORCE_INCREMENT);
          session
              .createSelectionQuery("from Customer where city = 'Oslo' order by id", Customer.class)
              .setLockMode(LockModeType.PESSIMISTIC_WRITE)
              .getResultList()
              .forEach(customer -> customer.city = "Bergen");
        });
    factory.inSession(
        session ->
            show(
                session,
                "select city, count(*), sum(version) from Customer group by city order by 1"));
  }

  private void changeInBulk() {
    for (String hql :
        List.of(
            "update Purchase set quantity = quantity + 1 where quantity < 3",
            "update versioned Customer c set c.city = 'Cusco' where c.city = 'Lima' and exists (from Purchase p where p.customer = c and p.quantity > 6)",
            "delete Purchase where product.name = 'soap'",
            "update CardPayment set cents = cents - 1, brand = 'old' where brand = 'debit'",
            "delete Payment where cents < 600",
            "insert into Tag (name) select distinct city from Customer")) {
      report.accept(
          hql
              + ": "
              + factory.fromTransaction(
                  session -> session.createMutationQuery(hql).executeUpdate()));
    }
  }

  private void goStateless() {
    factory.inStatelessTransaction(
        session -> {
          session.insertMultiple(
              IntStream.rangeClosed(31, 35)
                  .mapToObj(i -> new Customer("c" + i + "@example.com", "Lima"))
                  .toList());
          Product salt = new Product("salt", Set.of());
          salt.id = new UUID(0, 1);
          session.upsert(salt);
          salt.name = "sea salt";
          session.upsert(salt);
          session.delete(session.get(Customer.class, 35));
          try (Stream<Purchase> purchases =
              session.createSelectionQuery("from Purchase", Purchase.class).getResultStream()) {
            report.accept("Streamed: " + purchases.mapToInt(purchase -> purchase.quantity).sum());
          }
          show(session, "select count(*), max(id) from Customer");
          show(session, "select name from Product order by name");
          show(session, "select count(*), sum(cents) from Payment");
        });
  }
}
