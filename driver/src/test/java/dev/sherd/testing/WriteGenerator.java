package dev.sherd.testing;

import java.sql.SQLException;
import java.util.List;
import java.util.Random;

/** Writes random changes to three tables of one shape: hashed, partitioned and broadcast. */
public final class WriteGenerator extends Chooser {
  private static final List<String> TABLES = List.of("hashed", "parted", "copied");

  public WriteGenerator(Random random, Backend backend) {
    super(random, backend);
  }

  public static void createTables(Twin twin) throws SQLException {
    String columns = " (k int NOT NULL, p int NOT NULL, v int, PRIMARY KEY (k, p))";
    twin.create("CREATE TABLE hashed" + columns, "DISTRIBUTED BY HASH(k)");
    twin.create("CREATE TABLE parted" + columns, "DISTRIBUTED BY HASH(k) PARTITION BY VALUE(p)");
    twin.create("CREATE TABLE copied" + columns, "DISTRIBUTED BY BROADCAST");
  }

  /** A statement whose outcome does not depend on the order in which rows are visited. */
  public Sql next() {
    String table = any(TABLES);
    String other = any(TABLES.stream().filter(name -> !name.equals(table)).toList());
    String insert = "INSERT INTO " + table;
    String update = "UPDATE " + table + " SET ";
    return switch (random.nextInt(12)) {
      case 0, 1, 2 ->
          Sql.of(
              insert
                  + " VALUES "
                  + list(6, () -> "(%d, %d, %d)".formatted(key(), part(), random.nextInt(9))));
      case 3 -> Sql.of(insert + " VALUES (?, ?, ?)", key(), part(), random.nextInt(9));
      case 4 ->
          Sql.of(
              insert
                  + Sql.values(0, 3, i -> (key() / 4 * 4 + i) + ", " + part() + ", " + i)
                  + (backend.isMySqlFamily()
                      ? " ON DUPLICATE KEY UPDATE"
                      : " ON CONFLICT (k, p) DO UPDATE SET")
                  + " v = "
                  + table
                  + ".v + ?",
              1);
      case 5 -> Sql.of(insert + " SELECT k, p, v + 1 FROM " + other + where());
      case 6 -> Sql.of(update + "v = v + ?" + where(), random.nextInt(3));
      case 7 -> Sql.of(update + "k = " + key() + where());
      case 8 -> Sql.of(update + "p = ?, v = 0" + where(), part());
      case 9 ->
          Sql.of(
              update
                  + "v = (SELECT COUNT(*) FROM "
                  + other
                  + " o WHERE o."
                  + any("k", "v")
                  + " = "
                  + table
                  + ".k)"
                  + where());
      case 10 ->
          Sql.of(
              "DELETE FROM "
                  + table
                  + " WHERE k IN (SELECT "
                  + any("k", "v")
                  + " FROM "
                  + other
                  + where()
                  + ")");
      default -> Sql.of("DELETE FROM " + table + where());
    };
  }

  private String where() {
    return " WHERE "
        + any(
            "k = " + key(),
            "k IN (" + list(5, () -> "" + key()) + ")",
            "k = " + key() + " AND p = " + part(),
            "p" + comparison() + part() + " AND v = " + random.nextInt(9),
            "k = " + key() + " OR v = " + random.nextInt(9));
  }

  private int key() {
    return random.nextInt(24);
  }

  private int part() {
    return random.nextInt(5);
  }
}
