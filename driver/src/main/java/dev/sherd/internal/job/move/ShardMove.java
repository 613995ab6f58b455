package dev.sherd.internal.job.move;

import dev.sherd.internal.backend.Setting;
import dev.sherd.internal.backend.TableCloner;
import dev.sherd.internal.catalog.Move;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.ddl.change.DdlContext;
import dev.sherd.internal.ddl.change.SchemaChange;
import dev.sherd.internal.ddl.change.TableFacts;
import dev.sherd.internal.ddl.move.NewShardSteps;
import dev.sherd.internal.ddl.table.TableDefinition;
import dev.sherd.internal.job.Checksum;
import dev.sherd.internal.metadata.JoiningShard;
import dev.sherd.internal.partition.PartitionId;
import dev.sherd.internal.plan.Placement;
import dev.sherd.internal.plan.text.ShardSql;
import dev.sherd.internal.pool.ShardConnection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/** Adds a shard. It gets every table, and the rows of the broadcast ones, but no bucket. */
record ShardMove(MoveSession session, Heartbeat progress) implements Mover.Phases {
  @Override
  public void advance(Move move) throws SQLException {
    if (move.phase() == Move.Phase.PREPARING) {
      session.change(move, context -> new NewShardSteps(move, context).freeze());
    } else {
      // Under the schema locks, so that a former owner cannot clear a shard that is in use.
      session.change(move, context -> setUp(move, context));
    }
  }

  private SchemaChange setUp(Move move, DdlContext context) throws SQLException {
    SchemaChange change = new NewShardSteps(move, context).end(true);
    JoiningShard joining = session.metadata.joiningShard();
    TableCloner cloner = session.cluster.backend().cloner();
    // The pool closes this connection afterwards, so its settings need not be taken back.
    try (ShardConnection connection = joining.open(((Move.NewShard) move.goal()).location())) {
      for (Setting setting : cloner.copySettings()) {
        connection.apply(setting);
      }
      connection.call(cloner::withoutForeignKeys);
      joining.clear(connection, session.dialect);
      session.shareObjects(connection);
      fill(connection, context);
      joining.writeCatalog(connection, context.catalog().with(change.rest().effects().entries()));
    } finally {
      session.release();
    }
    progress.succeed();
    return change;
  }

  private void fill(ShardConnection connection, DdlContext context) throws SQLException {
    List<String> last = new ArrayList<>();
    progress.expect(0, 0);
    for (Table table : context.catalog().tables().stream().filter(Table::hasStandIn).toList()) {
      create(
          connection,
          table.name(),
          new TableDefinition(table.name(), context).standIn(table),
          context);
      TableFacts facts = context.facts(table.base());
      // A policy may read another table, and must not keep rows from being copied.
      last.addAll(TableFacts.on(session.quote(table.base()), facts.rowSecurity()));
      last.addAll(TableFacts.on(session.quote(table.name()), facts.securityFlags()));
      List<ObjectName> physical = new ArrayList<>(List.of(table.base()));
      table.globalIndexes().forEach(index -> physical.add(index.entries(table).base()));
      for (ObjectName name : physical) {
        List<String> keys = table.single() ? new ArrayList<>() : last;
        create(connection, name, new TableDefinition(name, context).copy(keys), context);
      }
      for (Placement place :
          table.broadcast() ? session.source.places(table) : List.<Placement>of()) {
        copy(connection, table, place);
        if (place.partition() != null) {
          last.addAll(
              TableFacts.on(session.quote(table.physical(place.partition())), facts.rowSecurity()));
        }
      }
    }
    for (String sql : last) {
      connection.execute(sql);
    }
    session.cluster.commits().defined(connection);
  }

  private void create(
      ShardConnection connection, ObjectName name, List<String> statements, DdlContext context)
      throws SQLException {
    for (String sql : statements) {
      connection.execute(sql);
    }
    for (String sql : TableFacts.on(session.quote(name), context.facts(name).grants())) {
      session.metadata.ddlLog().steps().run(sql, connection, true);
    }
  }

  private void copy(ShardConnection connection, Table table, Placement place) throws SQLException {
    PartitionId partition = place.partition();
    if (partition != null) {
      session.metadata.partitions().createUsed(connection, table, partition, place.kind());
    }
    ObjectName name = table.physical(partition);
    List<String> columns = table.storedColumns();
    MoveReader.Query query = session.source.select(table, columns);
    Checksum read = new Checksum();
    Checksum written = new Checksum();
    connection.transact(
        physical -> {
          query.read(
              place,
              rows -> {
                BulkInsert insert = new BulkInsert(session.dialect, columns);
                rows.forEach(row -> insert.add(connection.shard(), name, row.values(columns)));
                for (ShardSql sql : insert.statements()) {
                  connection.update(sql);
                }
                read.adding(columns).visit(rows);
                progress.count(rows.size());
              });
          query.read(connection, name, "", List.of(), written.adding(columns));
          return true;
        });
    read.requireSameAs(written, table);
  }

  @Override
  public void abandon(Move move) throws SQLException {
    session.change(move, context -> new NewShardSteps(move, context).end(false));
  }
}
