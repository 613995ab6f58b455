package dev.sherd.internal.ddl.move;

import dev.sherd.internal.catalog.Move;
import dev.sherd.internal.catalog.Table;
import dev.sherd.internal.catalog.Topology;
import dev.sherd.internal.ddl.change.DdlContext;
import dev.sherd.internal.ddl.change.SchemaChange;
import java.sql.SQLException;
import java.util.List;

/** The schema changes that add a shard to the cluster. */
public record NewShardSteps(Move move, DdlContext context) {
  public static SchemaChange begin(String job, String location, DdlContext context)
      throws SQLException {
    return Moves.begin(
        Moves.newMove(job, new Move.NewShard(location), context), List.of(), List.of(), context);
  }

  /** Broadcast tables take no writes while the new shard gets its copies. */
  public SchemaChange freeze() {
    MoveChange change = new MoveChange(context);
    context.catalog().tables().stream()
        .filter(Table::broadcast)
        .forEach(table -> change.put(Moves.withWatch(change.fence(table.name()), List.of())));
    return change.build(move.in(Move.Phase.FROZEN));
  }

  /** Ends the move, with the shard or without it. */
  public SchemaChange end(boolean joins) {
    MoveChange change = new MoveChange(context);
    Moves.stopWatching(change, context.catalog());
    change.add(Moves.dropOwner(move));
    Topology topology = context.catalog().topology().with((Move) null);
    return change.build(
        joins ? topology.withShard(((Move.NewShard) move.goal()).location()) : topology);
  }
}
