package dev.sherd.internal.session;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.backend.SessionEffect;
import dev.sherd.internal.ddl.UninterpretedDdl;
import dev.sherd.internal.pool.ShardConnection;
import dev.sherd.internal.sql.SqlState;
import dev.sherd.internal.sql.Syntax;
import dev.sherd.internal.sql.Tokens;
import dev.sherd.internal.transaction.Access;
import dev.sherd.internal.transaction.LocalSetting;
import dev.sherd.internal.transaction.TransactionManager;
import dev.sherd.internal.transaction.TransactionOptions;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/** Runs the statements about the connection or its transaction that are sent as text. */
public record SessionCommands(Session session) {
  private static final Pattern KEY_VARIABLE =
      Pattern.compile("(?i)(?<![@\\w])(@@)?(\\w+\\.)?(insert_id|last_insert_id|identity)\\b");

  public void run(Tokens tokens) throws SQLException {
    SessionCommand command = SessionCommandParser.parse(tokens);
    // Where there are no variables, a SET has no expressions either.
    if (tokens.get(0).word().matches("SET|RESET")
        && tokens.syntax().has(Syntax.Feature.VARIABLES)) {
      UninterpretedDdl.requireNoListedName(tokens, session.view().namespaceWithoutSchemas());
    }
    try {
      run(command);
    } catch (SQLException e) {
      throw session.transactions().failed(e);
    }
  }

  private void run(SessionCommand command) throws SQLException {
    TransactionManager transactions = session.transactions();
    if (command instanceof SessionCommand.Begin begin) {
      transactions.begin(begin.options());
      if (begin.immediate()) {
        session.connection(0, Access.READ_FOR_WRITE);
      }
      if (begin.snapshot()) {
        session.snapshots().takeNow();
      }
    } else if (command instanceof SessionCommand.End end) {
      end(end);
    } else if (command instanceof SessionCommand.SetSelectLimit limit) {
      session.settings().setSelectLimit(limit.rows());
    } else if (command instanceof SessionCommand.Savepoint savepoint) {
      transactions.savepointOrBegin(savepoint.name());
    } else if (command instanceof SessionCommand.RollbackTo rollback) {
      transactions.rollbackTo(rollback.savepoint());
    } else if (command instanceof SessionCommand.Release release) {
      transactions.release(release.savepoint());
    } else if (command instanceof SessionCommand.Discard) {
      session.settings().discardAll();
    } else if (command instanceof SessionCommand.Use use) {
      session.settings().useDatabase(use.database());
    } else if (command instanceof SessionCommand.SetAutoCommit autoCommit) {
      transactions.setAutoCommit(autoCommit.on());
    } else if (command instanceof SessionCommand.SetTransaction options) {
      transactions.setOptions(options.options());
    } else if (command instanceof SessionCommand.SetLocal local) {
      setLocal(local);
    } else if (command instanceof SessionCommand.SetSession set) {
      session.settings().set(set.key(), set.sql());
    } else if (command instanceof SessionCommand.SetServer server) {
      setServers(server.sql());
    } else {
      setSeveral((SessionCommand.SetSeveral) command);
    }
  }

  private void end(SessionCommand.End end) throws SQLException {
    TransactionManager transactions = session.transactions();
    if (end.chain()
        && !transactions.inTransaction()
        && session.cluster().backend().transactions().errorsAbort()) {
      throw SqlState.exception("AND CHAIN can be used only in a transaction.", "25P01", 0, null);
    }
    TransactionOptions options = LocalSetting.optionsOf(transactions.localSettings());
    transactions.end(end.commit());
    if (end.chain()) {
      transactions.begin(options);
    }
  }

  private void setLocal(SessionCommand.SetLocal local) throws SQLException {
    if (local.namesConstraints() && !session.view().schema().catalog().tables().isEmpty()) {
      throw SqlState.REFUSED.error(
          "The shards do not have a constraint under one name. Use SET CONSTRAINTS ALL.");
    }
    if (local.setting() instanceof LocalSetting.Constraints all && !all.deferred()) {
      session.transactions().checkDeferred();
    }
    session.settings().setLocal(local.setting());
  }

  /**
   * It may change the session too, as SET RESOURCE GROUP does, so the connections are not reused.
   */
  private void setServers(String sql) throws SQLException {
    if (session.cluster().backend().writes().commitsBefore(sql)) {
      session.transactions().commitIfOpen();
    }
    for (int shard : session.cluster().metadata().catalog().shards()) {
      ShardConnection connection = session.peek(shard);
      connection.markDirty();
      connection.execute(sql);
    }
  }

  private void setSeveral(SessionCommand.SetSeveral set) throws SQLException {
    if (set.pins()
        && KEY_VARIABLE.matcher(set.sql()).find()
        && !session.view().schema().catalog().tables().isEmpty()) {
      throw SqlState.REFUSED.error(
          "Sherd chooses the keys of distributed tables, so this SET would not reach them. Give the key in the INSERT, or call LAST_INSERT_ID(n).");
    }
    Map<String, String> values = new HashMap<>();
    if (!set.sql().isEmpty()) {
      ShardConnection connection = session.peek(set.pins() ? 0 : session.home().joinedOrAny());
      session.allowFor(set.pins() ? SessionEffect.KEEPS_STATE : SessionEffect.NONE, connection);
      session.transactions().liftLockBounds();
      List<String> before = new ArrayList<>();
      for (String name : set.computed()) {
        before.add(readBack(name, connection));
      }
      connection.execute(set.sql());
      try {
        for (String name : set.computed()) {
          values.put(name, readBack(name, connection));
        }
        requireSameReading(values, before, connection);
        runParts(set, values);
      } catch (SQLException e) {
        // It has values that the pool has not heard of.
        connection.markDirty();
        throw e;
      }
    } else {
      runParts(set, values);
    }
  }

  /** Takes the new values back if the server would now read SQL otherwise than Sherd does. */
  private void requireSameReading(
      Map<String, String> values, List<String> before, ShardConnection connection)
      throws SQLException {
    for (Map.Entry<String, String> value : values.entrySet()) {
      String text = value.getValue().replaceFirst(".* = ", "").replace("'", "");
      if (value.getKey().equals("sql_mode")
          ? !session.cluster().dialect().readsAlikeUnder(text)
          : SetParser.isCharacterSet(value.getKey()) && !text.matches("utf8mb4.*|null")) {
        for (String sql : before) {
          connection.execute(sql);
        }
        throw SetParser.changesReading();
      }
    }
  }

  private void runParts(SessionCommand.SetSeveral set, Map<String, String> values)
      throws SQLException {
    for (SessionCommand part : set.parts()) {
      run(
          part instanceof SessionCommand.SetSession one && values.containsKey(one.key())
              ? new SessionCommand.SetSession(one.key(), requireNonNull(values.get(one.key())))
              : part);
    }
  }

  /** The SET that gives a variable the value which it has on this connection. */
  private String readBack(String name, ShardConnection connection) throws SQLException {
    Syntax syntax = session.cluster().dialect().syntax();
    String variable = "@@SESSION." + syntax.quoteName(name);
    return connection.call(
        physical ->
            Jdbc.list(
                    physical,
                    row -> {
                      Object value = row.getObject(1);
                      String literal =
                          value instanceof Number || value instanceof Boolean || value == null
                              ? String.valueOf(value)
                              : syntax.quoteString(row.getString(1));
                      return "SET " + variable + " = " + literal;
                    },
                    "SELECT " + variable)
                .get(0));
  }
}
