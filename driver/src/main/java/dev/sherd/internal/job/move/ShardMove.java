package dev.sherd.internal.job.move;

import dev.sherd.internal.catalog.Move;
import dev.sherd.internal.catalog.ObjectName;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.ddl.change.DdlContext;
import dev.sherd.internal.ddl.change.SchemaChange;
import dev.sherd.internal.ddl.change.TableFacts;
import dev.sherd.internal.ddl.move.NewShardSteps;
import dev.sherd.internal.ddl.table.TableDefinition;
import dev.sherd.internal.metadata.JoiningShard;
import dev.sherd.internal.partition.PartitionId;
import dev.sherd.internal.plan.Placement;
import dev.sherd.internal.plan.text.ShardSql;
import dev.sherd.internal.pool.ShardConnection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Adds a shard. It gets every table, and the rows of the broadcast ones, but no bucket. */
record ShardMove(Mover mover) implements Mover.Work {
  @Override
  public void advance(Move move) throws SQLException {
    if (move.phase() == Move.Phase.PREPARING) {
      mover.change(move, context -> new NewShardSteps(move, context).freeze());
      return;
    }
    JoiningShard newcomer = mover.cluster.metadata().joiningShard();
    // Under the schema locks, so that a former owner cannot clear a shard that is in use.
    mover.change(
        move,
        context -> {
          SchemaChange change = new NewShardSteps(move, context).end(true);
          try (ShardConnection link = newcomer.open(((Move.NewShard) move.goal()).location())) {
            link.run(mover.cluster.backend().cloner()::prepare);
            link.call(mover.cluster.backend().cloner()::withoutForeignKeys);
            newcomer.clear(link, mover.cluster.dialect());
            mover.shareObjects(link);
            fill(link, context);
            newcomer.enrol(link, context.catalog().with(change.rest().effects().entries()));
          } finally {
            mover.release();
          }
          mover.progress().succeed();
          return change;
        });
  }

  private void fill(ShardConnection link, DdlContext context) throws SQLException {
    List<Table> tables = context.catalog().tables().stream().filter(Table::hasStandIn).toList();
    List<String> foreignKeys = new ArrayList<>();
    mover.progress().expect(0, 0);
    for (Table table : tables) {
      create(
          link, table.name(), new TableDefinition(table.name(), context).standIn(table), context);
      for (ObjectName name :
          Stream.concat(
                  Stream.of(table),
                  table.globalIndexes().stream().map(index -> index.entries(table)))
              .map(Table::base)
              .toList()) {
        create(
            link,
            name,
            new TableDefinition(name, context)
                .copy(table.single() ? new ArrayList<>() : foreignKeys),
            context);
      }
      for (Placement place :
          table.broadcast() ? mover.source.places(table) : List.<Placement>of()) {
        copy(link, table, place);
      }
    }
    for (String sql : foreignKeys) {
      link.execute(sql);
    }
    mover.cluster.commits().defined(link);
  }

  private void create(
      ShardConnection link, ObjectName name, List<String> statements, DdlContext context)
      throws SQLException {
    for (String sql : statements) {
      link.execute(sql);
    }
    for (String sql : TableFacts.on(name.quoted(context.syntax()), context.facts(name).grants())) {
      mover.cluster.metadata().ddlLog().run(sql, link, true);
    }
  }

  private void copy(ShardConnection link, Table table, Placement place) throws SQLException {
    PartitionId partition = place.partition();
    if (partition != null) {
      mover.cluster.metadata().partitions().createUsed(link, table, partition, place.kind());
    }
    ObjectName name = table.physical(partition);
    List<String> columns = table.storedColumns();
    Checksum read = new Checksum();
    Checksum written = new Checksum();
    link.transact(
        connection -> {
          mover.source.read(
              place,
              table,
              columns,
              rows -> {
                BulkInsert insert = new BulkInsert(mover.cluster.dialect(), columns);
                rows.forEach(row -> insert.add(link.shard(), name, row.values(columns)));
                for (ShardSql sql : insert.statements()) {
                  link.update(sql);
                }
                read.add(rows, columns);
                mover.progress().count(rows.size());
              });
          mover.copy.read(
              link, name, table, columns, "", List.of(), rows -> written.add(rows, columns));
          return true;
        });
    read.requireSameAs(written, table);
  }

  @Override
  public void abandon(Move move) throws SQLException {
    mover.change(move, context -> new NewShardSteps(move, context).end(false));
  }
}
