package dev.sherd.internal.catalog;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.sherd.internal.partition.Grain;
import dev.sherd.internal.partition.PartitionId;
import dev.sherd.keygen.BitReversed;
import dev.sherd.keygen.Ordered;
import java.util.List;
import java.util.Map;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class EntryCodecTest {
  private static final ObjectName ORDERS = new ObjectName("public", "orders");

  /** Rich in what a properties file must escape. */
  @Provide
  Arbitrary<String> texts() {
    return Arbitraries.of("a", " ", "\n", "\r", "\t", "\\", "#", "!", "=", ":", ",", "'", "é", "😀")
        .list()
        .ofMaxSize(8)
        .map(parts -> String.join("", parts));
  }

  @Property(seed = "1", tries = 300)
  void aTableWithEveryPartReadsBack(@ForAll("texts") String text, @ForAll boolean flag) {
    ObjectName name = new ObjectName(text, text + "t");
    Sequence keys = new Sequence(name, "counter", BitReversed.LONG.skipping(1, 1000), 64);

    assertReadsBack(
        new Table(
            7,
            name,
            2,
            Distribution.hash(List.of("id", text)),
            new Partitioning(
                Partitioning.Form.DATE_FORMAT, text, Grain.MONTH, 30, 3, PartitionId.of(202603)),
            List.of(
                Column.of("id", "bigint", "").withIdentity(new Column.Identity(keys, flag)),
                new Column(text, "text", "C", flag, text, !flag, flag, null, text)),
            List.of(
                new Index("", Index.Kind.PRIMARY, List.of("id", text)),
                new Index(text, Index.Kind.PLAIN, List.of())),
            List.of(
                new ForeignKey(
                    text,
                    List.of(text),
                    ORDERS,
                    List.of("id"),
                    flag ? ForeignKey.Enforcer.SHERD : ForeignKey.Enforcer.BACKEND,
                    new ForeignKey.Rules(
                        ForeignKey.Action.CASCADE,
                        ForeignKey.Action.SET_NULL,
                        ForeignKey.Timing.DEFERRED))),
            text));
  }

  @Property(seed = "2", tries = 300)
  void aViewReadsBack(@ForAll("texts") String text) {
    assertReadsBack(new Entry.View(ORDERS, List.of(text, "b"), text));
  }

  @Test
  void absentPartsStayAbsentAndElevenColumnsKeepTheirOrder() {
    List<Column> columns =
        "kjihgfedcba".chars().mapToObj(c -> Column.of(Character.toString(c), "", "")).toList();
    Table plain = Table.unlisted(ORDERS, columns, List.of());

    assertReadsBack(plain);
    assertReadsBack(
        plain.withLayout(
            Distribution.BROADCAST,
            new Partitioning(Partitioning.Form.COLUMN, "a", null, 0, 0, PartitionId.of("007"))));
  }

  @Test
  void sequencesReadBack() {
    assertReadsBack(new Sequence(ORDERS, "c", new Ordered(10, 50, 1_000_000), 1));
    assertReadsBack(new Sequence(ORDERS, "c", BitReversed.INT.startingAt(100), 16));
  }

  @Test
  void theStoredTextIsSortedAndHasNoDate() {
    Entry entry = new Entry.Vacated(ORDERS, 3, true);
    String stored = "generation=3\nkind=vacated\nname=orders\npassedThrough=true\nschema=public";

    assertThat(EntryCodec.encode(entry)).isEqualTo(stored);
    assertThat(EntryCodec.decode(stored)).isEqualTo(entry);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "kind=unheard",
        "kind=table",
        "kind=vacated\ngeneration=x\npassedThrough=true"
      })
  void damagedTextIsRejected(String text) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> EntryCodec.decode("schema=\nname=t\n" + text));
  }

  @Property(seed = "3", tries = 3)
  void theShardsAndTheirMoveReadBack(@ForAll("texts") String text) {
    Topology grown = new Topology(Ring.even(3), Map.of(), null).withShard(text);
    Ring goal = grown.ring().balanced(1);
    Table target =
        Table.unlisted(ORDERS, List.of(Column.of(text, "int", "")), List.of())
            .withMoveState(new Table.MoveState(4, true, List.of(text)));
    for (Move.Goal each :
        List.of(
            new Move.NewShard(text),
            new Move.NewLayout(target, List.of(text)),
            new Move.NewRing(goal.without(1), 1, 5, 9))) {
      Topology topology =
          grown.with(goal.without(1)).with(new Move("job", 7, 8, Move.Phase.FROZEN, each));
      assertThat(EntryCodec.decode(EntryCodec.encode(topology)))
          .usingRecursiveComparison()
          .isEqualTo(topology);
    }
  }

  private static void assertReadsBack(Entry entry) {
    assertThat(EntryCodec.decode(EntryCodec.encode(entry))).isEqualTo(entry);
  }
}
