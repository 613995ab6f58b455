package dev.sherd.internal.golden;

import static java.util.Objects.requireNonNull;

import dev.sherd.internal.catalog.Catalog;
import dev.sherd.internal.catalog.Entry;
import dev.sherd.internal.catalog.Move;
import dev.sherd.internal.catalog.Ring;
import dev.sherd.internal.catalog.Topology;
import dev.sherd.internal.ddl.Ddl;
import dev.sherd.internal.ddl.change.SchemaChange;
import dev.sherd.internal.ddl.change.Step;
import dev.sherd.internal.ddl.move.LayoutChange;
import dev.sherd.internal.ddl.move.LayoutChangeSteps;
import dev.sherd.internal.ddl.move.NewShardSteps;
import dev.sherd.internal.ddl.move.RebalanceSteps;
import dev.sherd.internal.ddl.table.ShowCreate;
import dev.sherd.internal.partition.PartitionId;
import dev.sherd.internal.plan.Placement;
import dev.sherd.internal.sql.Span;
import dev.sherd.internal.sql.TokenReader;
import dev.sherd.internal.sql.Tokens;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;

/**
 * Plans and applies DDL, and prints its steps and the lines of the catalog that it adds or removes.
 * A {@code *} after a physical name stands for each partition's suffix.
 */
final class DdlPrinter {
  private static final String JOB = "job";

  private final FakeCluster cluster;
  private final Printout out;

  DdlPrinter(FakeCluster cluster, Printout out) {
    this.cluster = cluster;
    this.out = out;
  }

  /** Returns false if the statement is not one that this class prints. */
  boolean print(Tokens statement) throws SQLException {
    TokenReader in = new TokenReader(statement);
    LayoutChange layout =
        LayoutChange.mayBe(statement) ? LayoutChange.read(statement, cluster.namespace()) : null;
    if (layout != null) {
      changeLayout(layout);
    } else if (in.accept("BEGIN", "MOVE")) {
      apply(
          requireNonNull(
                  LayoutChange.read(
                      statement.slice(new Span(2, statement.size())), cluster.namespace()))
              .begin(JOB, cluster));
    } else if (in.accept("ABANDON", "MOVE")) {
      abandon();
    } else if (in.accept("ADD", "SHARD")) {
      addShard();
    } else if (in.accept("DRAIN", "SHARD")) {
      drain((int) in.integer());
    } else if (in.accept("SHOW", "CREATE", "TABLE")) {
      ShowCreate.of(requireNonNull(cluster.namespace().table(in.qualifiedName())), cluster)
          .lines()
          .forEach(out::line);
    } else if (Ddl.handles(statement)) {
      apply(Ddl.plan(statement, cluster));
    } else {
      return false;
    }
    return true;
  }

  private void changeLayout(LayoutChange layout) throws SQLException {
    phase("Begin", layout.begin(JOB, cluster));
    if (layoutSteps().adopts()) {
      phase("Add a stand-in", layoutSteps().addStandIn());
    }
    phase("Start", layoutSteps().start());
    phase("Freeze", layoutSteps().freeze());
    phase("Finish", layoutSteps().finish());
  }

  private void abandon() throws SQLException {
    if (layoutSteps().adopts()) {
      cluster.apply(layoutSteps().addStandIn());
    }
    phase("Abandon", layoutSteps().abandon());
    phase("Clean up", layoutSteps().cleanUp());
  }

  private void addShard() throws SQLException {
    phase("Begin", NewShardSteps.begin(JOB, "shard2", cluster));
    phase("Freeze", new NewShardSteps(move(), cluster).freeze());
    phase("End", new NewShardSteps(move(), cluster).end(true));
  }

  /** Moves all the shard's buckets to shard 0 in one batch. */
  private void drain(int shard) throws SQLException {
    phase("Begin", RebalanceSteps.begin(JOB, shard, cluster));
    phase("Start", new RebalanceSteps(move(), cluster).start());
    phase("Freeze", new RebalanceSteps(move(), cluster).freeze(Ring.BUCKETS / 2, Ring.BUCKETS - 1));
    List<RebalanceSteps.Staged> batch =
        RebalanceSteps.hashed(cluster.catalog()).stream()
            .map(
                table -> new RebalanceSteps.Staged(table, Set.of(new Placement(0, null, 0)), false))
            .toList();
    phase("Hand over", new RebalanceSteps(move(), cluster).handOver(batch));
    phase("End", new RebalanceSteps(move(), cluster).end(true));
  }

  private LayoutChangeSteps layoutSteps() {
    return new LayoutChangeSteps(move(), cluster);
  }

  private Move move() {
    return requireNonNull(cluster.catalog().move());
  }

  private void phase(String name, SchemaChange change) throws SQLException {
    out.section(name, () -> apply(change));
  }

  private void apply(SchemaChange change) throws SQLException {
    if (change.isNothing()) {
      out.line("Nothing to do");
      return;
    }
    Catalog before = cluster.catalog();
    SchemaChange.Effects effects = cluster.apply(change);
    cluster.takeWarnings().forEach(warning -> out.line("warning: " + warning));
    change.trial().forEach(sql -> out.line("trial: " + sql));
    effects.steps().forEach(step -> out.line(text(step)));
    effects.undo().forEach(step -> out.line("undo on " + text(step)));
    for (Entry entry : effects.entries()) {
      Entry old = entry instanceof Topology ? before.topology() : before.entry(entry.name());
      List<String> was = old == null ? List.of() : EntryText.of(old);
      List<String> now = EntryText.of(entry);
      if (!(entry instanceof Entry.Vacated)) {
        was.stream()
            .filter(line -> !now.contains(line))
            .forEach(line -> out.line("- " + entry.name() + ": " + line));
      }
      now.stream()
          .filter(line -> !was.contains(line))
          .forEach(line -> out.line("+ " + entry.name() + ": " + line));
    }
  }

  private String text(Step step) {
    return switch (step.target()) {
      case EVERY_SHARD -> "every shard: " + step.sql();
      case FIRST_SHARD -> "shard 0: " + step.sql();
      case OTHER_SHARDS -> "other shards: " + step.sql();
      case OTHER_SHARDS_IF_POSSIBLE -> "other shards if possible: " + step.sql();
      case ONE_SHARD -> "shard " + step.table() + " at once: " + String.join("; ", step.writes());
      case EACH_PHYSICAL ->
          "each physical: "
              + step.sqlFor(PartitionId.of("x"), cluster.syntax()).replace("__px", "*");
    };
  }
}
