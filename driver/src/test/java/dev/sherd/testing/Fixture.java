package dev.sherd.testing;

import java.sql.SQLException;

/** Databases that a test works on. */
interface Fixture extends AutoCloseable {
  /** Asserts what must hold after any test. */
  void check() throws SQLException;
}
