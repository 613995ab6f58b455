package dev.sherd.internal.catalog;

import dev.sherd.internal.partition.Grain;
import dev.sherd.internal.partition.PartitionId;
import dev.sherd.keygen.BitReversed;
import dev.sherd.keygen.KeyOrder;
import dev.sherd.keygen.Ordered;
import java.io.IOException;
import java.io.StringReader;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.util.Map;
import java.util.Properties;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Writes a catalog entry as the text of a Java properties file, and reads it back. A storage
 * format.
 */
public final class EntryCodec extends PropertyCodec {

  private EntryCodec() {
    super(new Properties());
  }

  public static String encode(Entry entry) {
    EntryCodec codec = new EntryCodec();
    codec.write(entry);
    StringWriter text = new StringWriter();
    try {
      codec.properties.store(text, null);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return text.toString()
        .lines()
        .filter(line -> !line.startsWith("#"))
        .sorted()
        .collect(Collectors.joining("\n"));
  }

  /**
   * Reads what {@link #encode} wrote.
   *
   * @throws IllegalArgumentException if the text is damaged
   */
  public static Entry decode(String text) {
    EntryCodec codec = new EntryCodec();
    try {
      codec.properties.load(new StringReader(text));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return codec.read();
  }

  private void write(Entry entry) {
    putName("", entry.name());
    if (entry instanceof Table table) {
      put("kind", "table");
      writeTable(table);
    } else if (entry instanceof Sequence sequence) {
      put("kind", "sequence");
      writeSequence("", sequence);
    } else if (entry instanceof Topology topology) {
      put("kind", "cluster");
      writeTopology(topology);
    } else if (entry instanceof Entry.View view) {
      put("kind", "view");
      putList("columns", view.columns());
      put("query", view.query());
    } else if (entry instanceof Entry.Routines routines) {
      put("kind", "routines");
      putEach("routine", routines.overloads(), new CodeCodec(properties)::writeRoutine);
    } else if (entry instanceof Entry.Vacated vacated) {
      put("kind", "vacated");
      put("generation", vacated.generation());
      put("passedThrough", vacated.passedThrough());
    }
  }

  private Entry read() {
    ObjectName name = name("");
    return switch (text("kind")) {
      case "table" -> readTable(name);
      case "cluster" -> readTopology();
      case "sequence" -> readSequence("", name);
      case "view" -> new Entry.View(name, list("columns"), text("query"));
      case "routines" ->
          new Entry.Routines(each("routine", new CodeCodec(properties)::readRoutine));
      case "vacated" -> new Entry.Vacated(name, (int) number("generation"), flag("passedThrough"));
      default -> throw new IllegalArgumentException("unknown kind " + text("kind"));
    };
  }

  private void writeTable(Table table) {
    put("id", table.id());
    put("generation", table.generation());
    writeDistribution("", table.distribution());
    put("comment", table.comment());
    put("movedAt", table.moveState().movedAt() == 0 ? null : table.moveState().movedAt());
    put("watched", table.moveState().watched());
    putList("watched", table.moveState().key());
    put("lock", table.lock() == Table.Lock.NONE ? null : table.lock());
    putEach("keyedPart", table.keyedParts(), this::putName);
    RowSecurity security = table.security();
    if (security != null) {
      put("security.policies", security.policies());
      put("security.updatable", security.updatable());
      put("security.deletable", security.deletable());
    }
    Partitioning partitioning = table.partitioning();
    if (partitioning != null) {
      put("partition.form", partitioning.form());
      put("partition.column", partitioning.column());
      put("partition.grain", partitioning.grain());
      put("partition.keep", partitioning.keep());
      put("partition.epoch", partitioning.epoch());
      put("partition.floor", partitioning.floor() == null ? null : partitioning.floor().stored());
    }
    putEach("column", table.columns(), this::writeColumn);
    putEach("index", table.indexes(), this::writeIndex);
    putEach("trigger", table.triggers(), new CodeCodec(properties)::writeTrigger);
    putEach("foreignKey", table.foreignKeys(), this::writeForeignKey);
    putEach(
        "global",
        table.globalIndexes(),
        (at, index) -> {
          writeIndex(at, index.local());
          put(at + "storage", index.storage());
          writeDistribution(at, index.distribution());
          put(at + "declared", index.declared());
          put(at + "job", index.job());
          IndexFormula formula = index.formula();
          if (formula != null) {
            putList(at + "sources", formula.sources());
            putEach(at + "part", formula.parts(), this::writeColumn);
            put(at + "condition", formula.condition());
          }
        });
  }

  private Table readTable(ObjectName name) {
    return new Table(
        number("id"),
        name,
        (int) number("generation"),
        readDistribution(""),
        properties.containsKey("partition.form") ? readPartitioning() : null,
        each("column", at -> readColumn(at, name)),
        each("index", this::readIndex),
        each("foreignKey", this::readForeignKey),
        properties.getProperty("comment"),
        each(
            "global",
            at ->
                new GlobalIndex(
                    readIndex(at),
                    text(at + "storage"),
                    readDistribution(at),
                    flag(at + "declared"),
                    properties.getProperty(at + "job"),
                    flag(at + "condition")
                        ? new IndexFormula(
                            list(at + "sources"),
                            each(at + "part", part -> readColumn(part, name)),
                            text(at + "condition"))
                        : null)),
        new Table.MoveState(
            flag("movedAt") ? number("movedAt") : 0, flag("watched"), list("watched")),
        each("trigger", new CodeCodec(properties)::readTrigger),
        flag("security.policies")
            ? new RowSecurity(
                text("security.policies"), text("security.updatable"), text("security.deletable"))
            : null,
        Table.Lock.valueOf(properties.getProperty("lock", "NONE")),
        each("keyedPart", this::name));
  }

  private void writeTopology(Topology topology) {
    Ring ring = topology.ring();
    put("ring", ring.stored());
    put("shards", ring.nextShard());
    IntStream.range(0, ring.nextShard())
        .forEach(shard -> put("shard." + shard + ".left", !ring.has(shard)));
    topology.added().forEach((shard, location) -> put("shard." + shard + ".location", location));
    Move move = topology.move();
    if (move != null) {
      put("move.job", move.job());
      put("move.id", move.id());
      put("move.owner", move.owner());
      put("move.phase", move.phase());
      if (move.goal() instanceof Move.NewLayout layout) {
        put("move.target", encode(layout.target()));
        putList("move.standIn", layout.standIn());
      } else if (move.goal() instanceof Move.NewRing buckets) {
        put("move.ring", buckets.ring().stored());
        put("move.leaving", buckets.leaving());
        put("move.first", buckets.first());
        put("move.last", buckets.last());
      } else if (move.goal() instanceof Move.NewShard shard) {
        put("move.location", shard.location());
      }
    }
  }

  private Topology readTopology() {
    Map<Integer, String> added = new TreeMap<>();
    IntStream.range(0, (int) number("shards"))
        .filter(shard -> flag("shard." + shard + ".location"))
        .forEach(shard -> added.put(shard, text("shard." + shard + ".location")));
    return new Topology(
        readRing("ring"),
        added,
        flag("move.job")
            ? new Move(
                text("move.job"),
                number("move.id"),
                number("move.owner"),
                Move.Phase.valueOf(text("move.phase")),
                readGoal())
            : null);
  }

  private Ring readRing(String key) {
    Ring ring = Ring.fromStored(text(key), (int) number("shards"));
    for (int shard : ring.shards()) {
      ring = flag("shard." + shard + ".left") ? ring.without(shard) : ring;
    }
    return ring;
  }

  private Move.Goal readGoal() {
    if (flag("move.target")) {
      return new Move.NewLayout((Table) decode(text("move.target")), list("move.standIn"));
    }
    return flag("move.ring")
        ? new Move.NewRing(
            readRing("move.ring"),
            (int) number("move.leaving"),
            (int) number("move.first"),
            (int) number("move.last"))
        : new Move.NewShard(text("move.location"));
  }

  private void writeDistribution(String at, Distribution distribution) {
    put(at + "distribution", distribution.kind());
    putList(at + "distribution", distribution.columns());
    put(at + "followsParent", distribution.followsParent());
    putEach(
        at + "split",
        distribution.splits(),
        (each, split) -> {
          put(each + "name", split.literal());
          put(each + "key", RangeKeys.stored(split.key()));
        });
  }

  private Distribution readDistribution(String at) {
    return new Distribution(
        Distribution.Kind.valueOf(text(at + "distribution")),
        list(at + "distribution"),
        each(
            at + "split",
            each ->
                new Distribution.Split(
                    text(each + "name"), RangeKeys.fromStored(text(each + "key")))),
        flag(at + "followsParent"));
  }

  private void writeIndex(String at, Index index) {
    put(at + "name", index.name());
    put(at + "kind", index.kind());
    putList(at + "columns", index.columns());
    put(at + "inexact", !index.exact());
  }

  private Index readIndex(String at) {
    return new Index(
        text(at + "name"),
        Index.Kind.valueOf(text(at + "kind")),
        list(at + "columns"),
        !flag(at + "inexact"));
  }

  private void writeForeignKey(String at, ForeignKey key) {
    put(at + "name", key.name());
    putList(at + "columns", key.columns());
    putName(at + "parent.", key.parent());
    putList(at + "parent.columns", key.parentColumns());
    put(at + "enforcer", key.enforcer());
    put(at + "onDelete", key.rules().onDelete());
    put(at + "onUpdate", key.rules().onUpdate());
    put(at + "timing", key.rules().timing());
  }

  private ForeignKey readForeignKey(String at) {
    return new ForeignKey(
        text(at + "name"),
        list(at + "columns"),
        name(at + "parent."),
        list(at + "parent.columns"),
        ForeignKey.Enforcer.valueOf(text(at + "enforcer")),
        new ForeignKey.Rules(
            ForeignKey.Action.valueOf(text(at + "onDelete")),
            ForeignKey.Action.valueOf(text(at + "onUpdate")),
            ForeignKey.Timing.valueOf(text(at + "timing"))));
  }

  private Partitioning readPartitioning() {
    String grain = properties.getProperty("partition.grain");
    String floor = properties.getProperty("partition.floor");
    return new Partitioning(
        Partitioning.Form.valueOf(text("partition.form")),
        text("partition.column"),
        grain == null ? null : Grain.valueOf(grain),
        (int) number("partition.keep"),
        (int) number("partition.epoch"),
        floor == null ? null : PartitionId.fromStored(floor));
  }

  private void writeColumn(String at, Column column) {
    put(at + "name", column.name());
    put(at + "type", column.type());
    put(at + "collation", column.collation());
    put(at + "nullable", column.nullable());
    put(at + "default", column.defaultSql());
    put(at + "computed", column.computed());
    put(at + "filled", column.filled());
    put(at + "comment", column.comment());
    Column.Identity identity = column.identity();
    if (identity != null) {
      put(at + "always", identity.always());
      put(at + "serial", identity.serial());
      writeSequence(at, identity.sequence());
    }
  }

  private Column readColumn(String at, ObjectName table) {
    boolean identity = properties.containsKey(at + "counter");
    return new Column(
        text(at + "name"),
        text(at + "type"),
        text(at + "collation"),
        flag(at + "nullable"),
        properties.getProperty(at + "default"),
        flag(at + "computed"),
        flag(at + "filled"),
        identity
            ? new Column.Identity(readSequence(at, table), flag(at + "always"), flag(at + "serial"))
            : null,
        properties.getProperty(at + "comment"));
  }

  private void writeSequence(String at, Sequence sequence) {
    put(at + "counter", sequence.counter());
    put(at + "cache", sequence.cache());
    put(at + "origin", sequence.origin());
    put(at + "colocated", sequence.colocated() ? true : null);
    if (sequence.order() instanceof Ordered ordered) {
      put(at + "start", ordered.start());
      put(at + "increment", ordered.increment());
      put(at + "limit", ordered.limit());
    } else if (sequence.order() instanceof BitReversed reversed) {
      put(at + "bits", reversed.bits());
      put(at + "firstCounter", reversed.firstCounter());
      put(at + "skipMin", reversed.skipMin());
      put(at + "skipMax", reversed.skipMax());
    }
  }

  private Sequence readSequence(String at, ObjectName name) {
    KeyOrder order =
        properties.containsKey(at + "bits")
            ? new BitReversed(
                (int) number(at + "bits"),
                number(at + "firstCounter"),
                number(at + "skipMin"),
                number(at + "skipMax"))
            : new Ordered(number(at + "start"), number(at + "increment"), number(at + "limit"));
    return new Sequence(
        name,
        text(at + "counter"),
        order,
        (int) number(at + "cache"),
        properties.containsKey(at + "origin") ? (Long) number(at + "origin") : null,
        flag(at + "colocated"));
  }
}
