package dev.sherd.benchmarks.tpch;

import java.sql.Connection;
import java.sql.SQLException;
import java.time.LocalDate;

/** What the backends spell differently. */
enum Dialect {
  SQLITE,
  POSTGRESQL;

  static Dialect of(Connection plain) throws SQLException {
    String product = plain.getMetaData().getDatabaseProductName();
    return switch (product) {
      case "SQLite" -> SQLITE;
      case "PostgreSQL" -> POSTGRESQL;
      default -> throw new SQLException("The queries are not written for " + product);
    };
  }

  String yearOf(String date) {
    return this == SQLITE
        ? "CAST(strftime('%Y', " + date + ") AS integer)"
        : "extract(year FROM " + date + ")";
  }

  Object parameter(LocalDate date) {
    return this == SQLITE ? date.toString() : date;
  }
}
