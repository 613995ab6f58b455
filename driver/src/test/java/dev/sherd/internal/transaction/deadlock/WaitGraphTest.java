package dev.sherd.internal.transaction.deadlock;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Which cycles count, and who gives way. A wait is written as waiter>blocker@shard. */
class WaitGraphTest {
  /** Transaction n has a connection to each of three shards, and began to wait at time n. */
  private static List<String> victims(int waiters, String... waits) {
    List<Waiter> known =
        IntStream.rangeClosed(1, waiters)
            .mapToObj(
                n ->
                    new Waiter(
                        "t" + n,
                        Set.of(
                            new Waiter.Member(0, n),
                            new Waiter.Member(1, n),
                            new Waiter.Member(2, n)),
                        n,
                        0))
            .toList();
    List<WaitGraph.Edge> edges = new ArrayList<>();
    for (String wait : waits) {
      int[] parts = Stream.of(wait.split("[>@]")).mapToInt(Integer::parseInt).toArray();
      edges.add(
          new WaitGraph.Edge(
              new Waiter.Member(parts[2], parts[0]), new Waiter.Member(parts[2], parts[1])));
    }
    return new WaitGraph(known, edges)
        .deadlocks().stream().map(each -> each.victim().id()).toList();
  }

  @Test
  void aChainIsNoDeadlock() {
    assertThat(victims(3, "1>2@0", "2>3@1", "1>3@0")).isEmpty();
  }

  @Test
  void theLatestWaiterOfEachCycleGivesWay() {
    assertThat(victims(5, "1>2@0", "2>3@1", "3>1@2", "4>5@0", "5>4@1"))
        .containsExactlyInAnyOrder("t3", "t5");
  }

  @Test
  void aBystanderWhoQueuesForTheSameRowIsSpared() {
    assertThat(victims(3, "1>2@0", "1>3@0", "3>2@0", "2>1@1")).containsExactly("t2");
  }

  @Test
  void aCycleWithinOneServerIsLeftToIt() {
    assertThat(victims(2, "1>2@0", "2>1@0")).isEmpty();
  }

  @Test
  void aCycleMayPassThroughAConnectionThatIsNotSherds() {
    assertThat(victims(2, "1>9@0", "9>2@0", "2>1@1")).containsExactly("t2");
  }
}
