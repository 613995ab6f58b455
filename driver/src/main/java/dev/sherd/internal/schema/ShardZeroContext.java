package dev.sherd.internal.schema;

import dev.sherd.internal.backend.Backend;
import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.backend.Storage;
import dev.sherd.internal.catalog.Column;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.ddl.change.DdlContext;
import dev.sherd.internal.ddl.change.StoredObjects;
import dev.sherd.internal.ddl.change.TableFacts;
import dev.sherd.internal.ddl.parse.StoredCode;
import dev.sherd.internal.session.StoredRoutines;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiPredicate;
import org.jspecify.annotations.Nullable;

/** The part of what planning DDL needs that shard 0's own catalog tells. */
public abstract class ShardZeroContext implements DdlContext {
  private final Backend backend;
  private final Storage storage;
  private final Jdbc.Runner shardZero;

  protected ShardZeroContext(Backend backend, Jdbc.Runner shardZero) {
    this.backend = backend;
    this.storage = backend.storage();
    this.shardZero = shardZero;
  }

  @Override
  public List<String> guard(ObjectName standIn) {
    return storage.guard(standIn);
  }

  @Override
  public String truncate(String quotedName) {
    return storage.truncate(quotedName);
  }

  @Override
  public List<String> objectsMentioning(String name) throws SQLException {
    return storedCode(
        (what, code) -> !what.startsWith("The routine ") && StoredCode.mayRead(code, name));
  }

  @Override
  public @Nullable String objectWriting(String name) throws SQLException {
    Set<String> writable = shardZero.call(backend.cloner()::writableViews);
    return storedCode(
            (what, code) ->
                what.startsWith("The view ")
                    ? writable.contains(what.substring("The view ".length()))
                        && StoredCode.mayRead(code, name)
                    : !what.startsWith("The routine ") && StoredCode.mayWrite(code, name))
        .stream()
        .findFirst()
        .orElse(null);
  }

  @Override
  public boolean callsRoutine(String expression) throws SQLException {
    return expression.contains("(")
        && !storedCode(
                (what, code) ->
                    what.startsWith("The routine ")
                        && StoredCode.mentions(expression, what.substring("The routine ".length())))
            .isEmpty();
  }

  private List<String> storedCode(BiPredicate<String, String> wanted) throws SQLException {
    return StoredRoutines.runByBackend(shardZero.call(storage::storedCode), catalog())
        .entrySet()
        .stream()
        .filter(code -> wanted.test(code.getKey(), code.getValue()))
        .map(Map.Entry::getKey)
        .toList();
  }

  @Override
  public List<String> definition(ObjectName table) throws SQLException {
    return shardZero.call(connection -> storage.definition(connection, table));
  }

  @Override
  public List<ObjectName> ownedSequences(ObjectName table) throws SQLException {
    return shardZero.call(connection -> backend.storage().ownedSequences(connection, table));
  }

  @Override
  public StoredObjects code() throws SQLException {
    return backend.code(shardZero);
  }

  @Override
  public List<Column> indexParts(ObjectName index, String query) throws SQLException {
    return shardZero.call(connection -> storage.indexParts(connection, index, query));
  }

  @Override
  public TableFacts facts(ObjectName table) throws SQLException {
    return shardZero.call(connection -> backend.cloner().facts(connection, table));
  }
}
