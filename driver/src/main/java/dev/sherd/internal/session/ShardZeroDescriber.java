package dev.sherd.internal.session;

import dev.sherd.internal.analysis.Describer;
import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.backend.Storage;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.dialect.FunctionKind;
import dev.sherd.internal.pool.ShardConnection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Describes unlisted tables over the session's own connection, which sees its temporary ones too.
 */
public final class ShardZeroDescriber implements Describer {

  private final Session session;
  private final Storage storage;
  private final Map<String, Table> temporaryTables = new HashMap<>();
  private int described;
  private int temporaries;

  ShardZeroDescriber(Session session, Storage storage) {
    this.session = session;
    this.storage = storage;
  }

  @Override
  public @Nullable Table describe(ObjectName name) throws SQLException {
    return describe(name, false);
  }

  @Override
  public @Nullable Table describeUnqualified(ObjectName name) throws SQLException {
    return describe(name, true);
  }

  private @Nullable Table describe(ObjectName name, boolean unqualified) throws SQLException {
    ShardConnection connection = session.peek(0);
    boolean temporary = connection.call(physical -> storage.isTemporary(physical, name));
    ObjectName meant = temporary && unqualified ? storage.temporary(name.name()) : name;
    Table table = connection.find(physical -> storage.describe(physical, meant));
    described++;
    temporaries += table == null || temporary ? 1 : 0;
    if (table != null && temporary) {
      temporaryTables.put(name.name(), table);
    }
    return table;
  }

  /** The temporary tables that have been described since the last call, by name. */
  public Map<String, Table> takeTemporaryTables() {
    Map<String, Table> taken = Map.copyOf(temporaryTables);
    temporaryTables.clear();
    return taken;
  }

  @Override
  public FunctionKind functionKind(String name) throws SQLException {
    return session
        .peek(session.home().joinedOrAny())
        .call(connection -> storage.functionKind(connection, name));
  }

  /** Rises with each table that is looked up. */
  public int described() {
    return described;
  }

  /** Rises with each answer that another connection, or a later moment, might not share. */
  public int temporaries() {
    return temporaries;
  }

  @Override
  public List<String> relatives(ObjectName table) throws SQLException {
    return session.cluster().dialect().has(Dialect.Trait.SCHEMAS)
        ? session.peek(0).call(connection -> storage.relatives(connection, table))
        : List.of();
  }

  @Override
  public boolean usesNamedLocks(String function) throws SQLException {
    return session.routines().usesNamedLocks(function);
  }

  @Override
  public @Nullable ViewCheck viewCheck(ObjectName view) throws SQLException {
    String schema =
        view.schema().isEmpty() ? session.cluster().backend().databaseName() : view.schema();
    return session
        .peek(0)
        .find(
            connection ->
                Jdbc.first(
                    connection,
                    row -> ViewCheck.valueOf(row.getString(1)),
                    "SELECT check_option FROM information_schema.views WHERE is_updatable = 'YES' AND table_schema = ? AND table_name = ?",
                    schema,
                    view.name()));
  }
}
