package dev.sherd.internal.backend.mysql;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sherd.internal.backend.BranchId;
import dev.sherd.internal.backend.Branches;
import dev.sherd.internal.backend.Jdbc;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;

/** The XA transactions of MariaDB and MySQL. */
final class MySqlBranches implements Branches {
  /** "SHRD" in ASCII. */
  private static final int FORMAT_ID = 0x53485244;

  private static final int UNKNOWN_XID = 1397;
  private static final int ROLLED_BACK = 1402;

  private final String qualifier;

  /** A server lists the branches of all its databases, and one may be a copy of this shard. */
  MySqlBranches(String cluster, int shard, String database) {
    this.qualifier = cluster + ":" + shard + ":" + HexFormat.of().toHexDigits(database.hashCode());
  }

  @Override
  public void start(Connection connection, BranchId id) throws SQLException {
    Jdbc.execute(connection, "XA START " + xid(id));
  }

  @Override
  public List<String> preparing(Connection connection, BranchId id) {
    return List.of("XA END " + xid(id), "XA PREPARE " + xid(id));
  }

  @Override
  public void commitUnprepared(Connection connection, BranchId id) throws SQLException {
    Jdbc.execute(connection, "XA END " + xid(id));
    Jdbc.execute(connection, "XA COMMIT " + xid(id) + " ONE PHASE");
  }

  @Override
  public void rollbackUnprepared(Connection connection, BranchId id) throws SQLException {
    // It fails if the branch has ended already, as after a deadlock.
    Jdbc.discard(() -> Jdbc.execute(connection, "XA END " + xid(id)));
    finish(connection, id, false);
  }

  @Override
  public boolean finish(Connection connection, BranchId id, boolean commit) throws SQLException {
    try {
      Jdbc.execute(connection, (commit ? "XA COMMIT " : "XA ROLLBACK ") + xid(id));
      return true;
    } catch (SQLException e) {
      // MariaDB reports a rollback for a prepared branch that changed nothing.
      if (e.getErrorCode() == UNKNOWN_XID || e.getErrorCode() == ROLLED_BACK) {
        return e.getErrorCode() == ROLLED_BACK;
      }
      throw e;
    }
  }

  @Override
  public List<BranchId> prepared(Connection connection) throws SQLException {
    List<BranchId> ids = new ArrayList<>();
    try (Statement statement = connection.createStatement();
        ResultSet rows = statement.executeQuery("XA RECOVER")) {
      while (rows.next()) {
        String data = new String(rows.getBytes(4), UTF_8);
        BranchId id =
            rows.getLong(1) == FORMAT_ID && data.endsWith(qualifier)
                ? BranchId.fromStored(data.substring(0, data.length() - qualifier.length()))
                : null;
        if (id != null) {
          ids.add(id);
        }
      }
    }
    return ids;
  }

  private String xid(BranchId id) {
    return "'"
        + id.stored()
        + "', x'"
        + HexFormat.of().formatHex(qualifier.getBytes(UTF_8))
        + "', "
        + FORMAT_ID;
  }
}
