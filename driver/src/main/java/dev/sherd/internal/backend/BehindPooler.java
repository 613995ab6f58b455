package dev.sherd.internal.backend;

import java.sql.SQLException;

/**
 * A connection through a pooler, such as PgBouncer, which may give each transaction another session
 * of the server. So it leaves no setting in a session, and makes them all again in each
 * transaction.
 */
public interface BehindPooler {
  /** Gives every later transaction a setting, until the result is closed. */
  Undo adopt(Setting setting) throws SQLException;

  /** A SET of the open transaction, changed so that it ends with that. */
  String local(String set) throws SQLException;
}
