package dev.sherd.internal.ddl.change;

import dev.sherd.internal.catalog.Entry;
import dev.sherd.internal.catalog.ObjectName;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.Stream;

/**
 * What one DDL statement does. It is first tried on shard 0's empty stand-in, where the backend
 * validates it and describes the result. The steps for the shards follow from that.
 *
 * @param trial statements for shard 0 that touch no distributed row; their errors are the user's
 * @param standIns the tables that the trial changes
 * @param rest plans the steps after the trial; it may inspect the changed stand-in and still refuse
 */
public record SchemaChange(List<String> trial, List<ObjectName> standIns, Rest rest) {
  /** The statement has nothing to do. */
  public static final SchemaChange NOTHING =
      new SchemaChange(List.of(), List.of(), () -> Effects.NONE);

  /** Plans what follows the trial. */
  @FunctionalInterface
  public interface Rest {
    Effects effects() throws SQLException;
  }

  /**
   * All that remains to do after the trial.
   *
   * @param undo reverses the steps if one fails on a shard's rows; used only where DDL cannot be
   *     rolled back
   */
  public record Effects(List<Step> steps, List<Step> undo, List<Entry> entries) {
    public static final Effects NONE = new Effects(List.of(), List.of(), List.of());

    public Effects(List<Step> steps, List<Entry> entries) {
      this(steps, List.of(), entries);
    }

    /** These effects followed by more steps. The given entries replace the present ones. */
    public Effects with(List<Step> later, List<Step> laterUndo, List<Entry> all) {
      return new Effects(
          Stream.concat(steps.stream(), later.stream()).toList(),
          Stream.concat(laterUndo.stream(), undo.stream()).toList(),
          all);
    }
  }

  public static SchemaChange of(List<Step> steps, List<Entry> entries) {
    return of(new Effects(steps, entries));
  }

  /** A change with no trial. */
  public static SchemaChange of(Effects effects) {
    return new SchemaChange(List.of(), List.of(), () -> effects);
  }

  /** A statement that only shard 0 runs, and of which the catalog records nothing. */
  public static SchemaChange onFirstShard(String sql) {
    return afterTrial(sql, List.of(), List.of());
  }

  public static SchemaChange afterTrial(String trial, List<Step> steps, List<Entry> entries) {
    return new SchemaChange(List.of(trial), List.of(), () -> new Effects(steps, entries));
  }

  /** Whether no shard and no catalog is touched. */
  public boolean isNothing() {
    return trial.isEmpty() && standIns.isEmpty() && rest.equals(NOTHING.rest);
  }
}
