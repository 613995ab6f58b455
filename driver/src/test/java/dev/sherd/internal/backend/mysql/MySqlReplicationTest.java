package dev.sherd.internal.backend.mysql;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sherd.internal.backend.Replication;
import org.junit.jupiter.api.Test;

class MySqlReplicationTest {
  private static final String FIRST = "4bf908e5-04d8-11f2-bdda-02fc00000001";
  private static final String SECOND = "12345678-04d8-11f2-93d3-02fc00000001";

  @Test
  void aReplicaHasDivergedIfItIsFurtherInOneOfItsPrimarysLogs() {
    Replication mariaDb = new MySqlReplication(true);
    assertThat(mariaDb.hasDiverged("0-1-120,5-2-9", "0-3-120,5-2-10")).isFalse();
    assertThat(mariaDb.hasDiverged("0-1-121", "5-2-900,0-3-99")).isTrue();
    Replication mySql = new MySqlReplication(false);
    assertThat(
            mySql.hasDiverged(
                FIRST + ":1-50,\n" + SECOND + ":1-4", FIRST + ":50," + FIRST + ":1-49"))
        .isFalse();
    assertThat(mySql.hasDiverged(SECOND + ":1-4,\n" + FIRST + ":1-7:9-100", FIRST + ":1-99"))
        .isTrue();
  }
}
