package dev.sherd.internal.backend.mysql;

import static dev.sherd.testing.Backend.MARIADB;
import static dev.sherd.testing.Backend.MYSQL;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.dialect.ValueType;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.sql.Argument.Bound;
import dev.sherd.testing.Backend;
import dev.sherd.testing.OnEachBackend;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;

/** Text keys and partition values under many collations, against the server's comparisons. */
class MySqlCollationTest {
  private final List<String> faults = new ArrayList<>();

  @OnEachBackend(only = {MARIADB, MYSQL})
  void textsThatTheCollationCallsEqualHaveOneForm(Backend server) throws Exception {
    List<String> texts =
        List.of(
            "",
            " ",
            "a",
            "A",
            "a ",
            "á",
            "a\u0301",
            "a\u00a0",
            "a\0",
            "a \0",
            "a\t",
            "ä",
            "ae",
            "æ",
            "ß",
            "ss",
            "s",
            "ch",
            "Ch",
            "cH",
            "c\0h",
            "aa",
            "å",
            "i",
            "I",
            "ı",
            "[",
            "ж",
            "Ж",
            "😀",
            "😁",
            "\ufdfa",
            "\ufdfa ",
            "ﬃ",
            "ffi",
            "㎯",
            "rad\u2215s2",
            "Zürich",
            "zurich",
            "2026-03-28",
            "2026-03-28T10:00");
    List<String> collations =
        new ArrayList<>(
            List.of(
                "utf8mb4_general_ci",
                "utf8mb4_unicode_ci",
                "utf8mb4_unicode_520_ci",
                "utf8mb4_bin",
                "utf8mb4_czech_ci",
                "utf8mb4_danish_ci",
                "utf8mb4_turkish_ci",
                "utf8mb3_general_ci",
                "latin1_swedish_ci",
                "latin1_german2_ci",
                "latin1_general_cs",
                "ascii_general_ci"));
    collations.addAll(
        server == MARIADB
            ? List.of(
                "utf8mb4_uca1400_ai_ci",
                "utf8mb4_uca1400_as_cs",
                "utf8mb4_uca1400_as_ci",
                "utf8mb4_uca1400_ai_cs",
                "utf8mb4_uca1400_nopad_ai_ci",
                "utf8mb4_general_nopad_ci",
                "utf8mb4_thai_520_w2")
            : List.of(
                "utf8mb4_0900_ai_ci",
                "utf8mb4_0900_as_cs",
                "utf8mb4_0900_as_ci",
                "utf8mb4_cs_0900_ai_ci",
                "utf8mb4_ja_0900_as_cs_ks"));
    try (MySqlShard shard = new MySqlShard(server)) {
      for (String collation : collations) {
        ValueType type = shard.column("varchar(20) COLLATE " + collation + ", n int");
        Map<Integer, Object> keys = new HashMap<>();
        Map<Integer, Object> partitions = new HashMap<>();
        for (int n = 0; n < texts.size(); n++) {
          Argument text = Bound.of(texts.get(n));
          if (!ValueType.UNKNOWN.equals(type.compared(text, shard))) {
            shard.run("INSERT INTO t VALUES (?1, " + n + ")", text);
            keys.put(n, type.stored(text, shard));
            partitions.put(n, type.forPartitions().compared(text, shard));
          }
        }
        shard.execute("CREATE TEMPORARY TABLE u AS SELECT * FROM t");
        Jdbc.forEach(
            shard.connection,
            "SELECT t.n, u.n, t.k = u.k FROM t, u",
            row -> {
              int a = row.getInt(1);
              int b = row.getInt(2);
              boolean named =
                  partitions.get(a) instanceof String && partitions.get(b) instanceof String;
              if ((row.getBoolean(3) && !keys.get(a).equals(keys.get(b)))
                  || (named && row.getBoolean(3) != partitions.get(a).equals(partitions.get(b)))) {
                faults.add(collation + ": '" + texts.get(a) + "' and '" + texts.get(b) + "'");
              }
            });
        shard.execute("DROP TEMPORARY TABLE u");
        assertThat(new HashSet<>(keys.values())).as(collation).hasSizeGreaterThan(8);
        assertThat(partitions).as(collation).containsValue("2026-03-28");
      }
      assertThat(faults).isEmpty();
    }
  }

  @OnEachBackend(only = {MARIADB, MYSQL})
  void partitionTextIsFoldedOrRefused(Backend server) throws Exception {
    try (MySqlShard shard = new MySqlShard(server)) {
      ValueType type = shard.column("varchar(20)").forPartitions();
      assertThat(type.stored(Bound.of("Zürich"), shard)).isEqualTo("zurich");
      assertThatThrownBy(() -> type.stored(Bound.of("Москва"), shard))
          .hasFieldOrPropertyWithValue("SQLState", "0A000")
          .hasMessageContaining("utf8mb4_bin");
    }
  }
}
