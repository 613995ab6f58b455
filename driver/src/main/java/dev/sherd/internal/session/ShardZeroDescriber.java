package dev.sherd.internal.session;

import dev.sherd.internal.analysis.Describer;
import dev.sherd.internal.backend.Storage;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.cluster.Link;
import dev.sherd.internal.dialect.FunctionKind;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/**
 * Describes unlisted tables over the session's own connection, which sees its temporary ones too.
 */
public final class ShardZeroDescriber implements Describer {
  private final Session session;
  private final Storage storage;
  private int described;
  private int temporaries;

  ShardZeroDescriber(Session session, Storage storage) {
    this.session = session;
    this.storage = storage;
  }

  @Override
  public @Nullable Table describe(ObjectName name) throws SQLException {
    Link link = session.peek(0);
    Table table = link.find(connection -> storage.describe(connection, name));
    described++;
    if (table == null || link.call(connection -> storage.isTemporary(connection, name))) {
      temporaries++;
    }
    return table;
  }

  @Override
  public FunctionKind functionKind(String name) throws SQLException {
    return session
        .peek(session.anyShard())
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
}
