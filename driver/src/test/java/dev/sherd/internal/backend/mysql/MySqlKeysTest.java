package dev.sherd.internal.backend.mysql;

import static dev.sherd.testing.Backend.MARIADB;
import static dev.sherd.testing.Backend.MYSQL;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sherd.internal.backend.Jdbc;
import dev.sherd.internal.catalog.KeyTokens;
import dev.sherd.internal.dialect.ValueType;
import dev.sherd.internal.dialect.mysql.MySqlKind;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.sql.Argument.Bound;
import dev.sherd.internal.sql.Argument.Fetched;
import dev.sherd.internal.sql.Argument.Literal;
import dev.sherd.internal.sql.Argument.Setter;
import dev.sherd.testing.Backend;
import dev.sherd.testing.OnEachBackend;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Timestamp;
import java.sql.Types;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Calendar;
import java.util.GregorianCalendar;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.TimeZone;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.parallel.Isolated;

/** Sherd's idea of a stored or compared key, against what the server does. */
@Isolated("changes the JVM's zone")
class MySqlKeysTest {
  private static final List<String> PROTOCOLS = List.of("", "&useServerPrepStmts=true");

  private final List<String> faults = new ArrayList<>();

  @OnEachBackend(only = {MARIADB, MYSQL})
  void numbersArePlacedAsStored(Backend server) throws Exception {
    List<Argument> arguments =
        arguments(
            "7|-7|007|7.0|2.5|3.5|-2.5|2.5e0|3.5e0|1.005|1.005e0|1e30|300|2026|26|'7'|' 7 '|'07'|'2.5'|'1.5e1'|'7x'|''|'1.01'|TRUE|0x41|b'101'|NULL"
                + "|9007199254740992|9007199254740993|'9007199254740993'|9007199254740992e0|18446744073709551615|'18446744073709551615'|-9223372036854775809",
            7,
            7L,
            (short) 7,
            true,
            "7",
            7.0,
            2.5,
            2.5f,
            1e17,
            0.125,
            Long.MIN_VALUE,
            new BigDecimal("7.00"),
            new BigDecimal("1E+2"),
            new BigInteger("18446744073709551614"),
            new byte[] {'7'},
            new Bound(Setter.TYPED_OBJECT, "7", Types.INTEGER, null),
            new Bound(Setter.TYPED_OBJECT, new BigDecimal("2.46"), Types.DECIMAL, 1),
            new Bound(Setter.DOUBLE, 4.5),
            MySqlKind.DOUBLE.of(2.5));
    for (String protocol : PROTOCOLS) {
      try (MySqlShard shard = new MySqlShard(server, protocol, "UTC")) {
        for (String type :
            List.of(
                "tinyint",
                "tinyint(1)",
                "mediumint unsigned",
                "bigint",
                "bigint unsigned",
                "decimal(6,2)",
                "decimal(30,0)",
                "decimal(40,20) unsigned")) {
          check(shard, protocol, type, arguments, 45);
        }
        check(shard, protocol, "year", arguments, 1);
      }
    }
    assertThat(faults).isEmpty();
  }

  @OnEachBackend(only = {MARIADB, MYSQL})
  void stringsArePlacedAsStored(Backend server) throws Exception {
    String uuid = "550e8400-e29b-41d4-a716-446655440000";
    List<Argument> arguments =
        arguments(
            "'a'|'A '|\"a\"|'á'|'it''s'|'a\\0'|'abcdefgh'|'abcde  x'|7|007|'07'|1.50|1e2|x'61'|x'ff'|_latin1'é'|N'é'|''|NULL|'"
                + uuid
                + "'",
            "a",
            "l'été",
            "😀😀😀😀😀😀😀",
            "ж",
            "\ud800",
            7L,
            true,
            1.5,
            new BigDecimal("1.50"),
            new byte[] {'a'},
            "é".getBytes(UTF_8),
            LocalDate.of(2026, 3, 28),
            Timestamp.valueOf("2026-03-28 10:00:00"),
            uuid.toUpperCase(Locale.ROOT),
            uuid.replace("-", ""),
            new byte[16],
            new Bound(Setter.NSTRING, "é"),
            new Bound(Setter.CHARACTER_STREAM, "é"),
            new Bound(Setter.BINARY_STREAM, new byte[] {'b'}));
    for (String protocol :
        List.of(
            "", "&useServerPrepStmts=true", "&sessionVariables=sql_mode=NO_BACKSLASH_ESCAPES")) {
      try (MySqlShard shard = new MySqlShard(server, protocol, "UTC")) {
        String noPad = server == MARIADB ? "utf8mb4_nopad_bin" : "utf8mb4_0900_bin";
        for (String type :
            List.of(
                "varchar(6)",
                "char(6)",
                "varchar(40) COLLATE utf8mb4_bin",
                "char(6) COLLATE " + noPad,
                "varchar(6) COLLATE " + noPad,
                "varchar(6) CHARSET latin1",
                "varchar(6) CHARSET utf8mb3",
                "varchar(6) COLLATE utf16_bin",
                "binary(4)",
                "varbinary(4)")) {
          check(shard, protocol, type, arguments, 20);
        }
        if (server == MARIADB) {
          check(
              shard,
              protocol,
              "uuid",
              Stream.concat(arguments.stream(), Stream.of(Bound.of(UUID.fromString(uuid))))
                  .toList(),
              5);
        }
      }
    }
    assertThat(faults).isEmpty();
  }

  @OnEachBackend(only = {MARIADB, MYSQL})
  void timesArePlacedAsStoredInAnyZone(Backend server) throws Exception {
    String otherRounding = server == MARIADB ? "TIME_ROUND_FRACTIONAL" : "TIME_TRUNCATE_FRACTIONAL";
    Map<String, String> zones =
        Map.of(
            "",
            "America/Lima",
            "&useServerPrepStmts=true",
            "Europe/Berlin",
            "&sessionVariables=sql_mode=" + otherRounding,
            "Europe/Berlin",
            "&connectionTimeZone=America/New_York&preserveInstants=true&forceConnectionTimeZoneToSession=false",
            "Asia/Tokyo",
            "&connectionTimeZone=UTC&preserveInstants=false",
            "America/Lima",
            "&connectionTimeZone=SERVER&preserveInstants=true&sendFractionalSeconds=false",
            "Asia/Tokyo");
    for (Map.Entry<String, String> setUp : zones.entrySet()) {
      try (MySqlShard shard = new MySqlShard(server, setUp.getKey(), setUp.getValue())) {
        shard.execute("SET time_zone = '+05:30'");
        for (String type : List.of("date", "datetime", "datetime(6)", "timestamp(3) NULL")) {
          check(shard, setUp.toString(), type, times(), 35);
        }
      }
    }
    assertThat(faults).isEmpty();
  }

  private static List<Argument> times() {
    List<Object> values = new ArrayList<>();
    Calendar auckland = new GregorianCalendar(TimeZone.getTimeZone("Pacific/Auckland"));
    for (String text :
        List.of(
            "2026-03-28T23:59:59.9999996Z",
            "2026-10-25T01:30:00.4999996Z",
            "2026-03-28T15:00:00Z",
            "1890-01-01T03:00:00Z")) {
      Instant time = Instant.parse(text);
      java.sql.Date day = new java.sql.Date(time.toEpochMilli());
      values.addAll(
          List.of(
              time,
              time.atOffset(ZoneOffset.ofHours(3)),
              time.atZone(ZoneId.of("Asia/Kolkata")),
              LocalDateTime.ofInstant(time, ZoneOffset.UTC),
              Timestamp.from(time),
              new Bound(Setter.TIMESTAMP, Timestamp.from(time), Types.OTHER, auckland),
              new Bound(Setter.DATE, day),
              new Bound(Setter.DATE, day, Types.OTHER, auckland),
              new Bound(Setter.TYPED_OBJECT, Timestamp.from(time), Types.DATE, null)));
    }
    // Berlin's clocks skip the first, and Lima's the second.
    values.addAll(
        List.of(
            LocalDateTime.of(2026, 3, 29, 2, 30),
            LocalDateTime.of(1994, 1, 1, 0, 30),
            LocalDate.of(1994, 1, 1),
            MySqlKind.DATETIME.of("2026-03-29 02:30:00.25")));
    return arguments(
        "'2026-03-28'|'2026-03-29'|'2026-03-28 10:00'|'2026-03-28T10:00:00'|'2026-03-28 10:00:00.4'|'2026-03-28 23:59:59.6'|'2026-03-28 23:59:59.9999999'|'2026-3-8'|'26/03/28'"
            + "|20260328|20260328235959.7|'2026-03-28 23:00:00+01:00'|'2026-03-28T10:00:00Z'|'0000-00-00'|'2026-02-30'|'soon'|'9999-12-31 23:59:59.9'|'2040-01-01'|NULL",
        values.toArray());
  }

  @OnEachBackend(only = {MARIADB, MYSQL})
  void aWallTimeThatOccursTwicePrunesNothing(Backend server) throws Exception {
    try (MySqlShard shard = new MySqlShard(server)) {
      long change = Instant.parse("2026-10-25T01:00:00Z").getEpochSecond();
      try (Connection admin = DriverManager.getConnection(shard.databases.adminUrl(0))) {
        for (String rows :
            List.of(
                "time_zone VALUES (9999, 'N')",
                "time_zone_name VALUES ('Test/Autumn', 9999)",
                "time_zone_transition_type VALUES (9999, 0, 3600, 0, 'W'), (9999, 1, 7200, 1, 'S')",
                "time_zone_transition VALUES (9999, 1000000, 1), (9999, " + change + ", 0)")) {
          Jdbc.execute(admin, "INSERT IGNORE INTO mysql." + rows);
        }
      }
      shard.execute("SET time_zone = 'Test/Autumn'");

      ValueType type = shard.column("timestamp NULL");
      assertThat(type.compared(new Literal("'2026-10-25 02:30:00'"), shard))
          .isSameAs(ValueType.UNKNOWN);
      assertThat(type.compared(new Literal("'2026-10-26 02:30:00'"), shard))
          .isEqualTo(Instant.parse("2026-10-26T01:30:00Z"));
      check(
          shard,
          "",
          "timestamp NULL",
          arguments("'2026-10-25 02:30:00'|'2026-10-25 01:30:00'|'2026-10-25 03:30:00'"),
          3);
      assertThat(faults).isEmpty();
    }
  }

  @OnEachBackend(only = {MARIADB, MYSQL})
  void commonKeysNeedNoRoundTrip(Backend server) throws Exception {
    for (String options : List.of("", "&useServerPrepStmts=true", "&connectionTimeZone=UTC")) {
      try (MySqlShard shard = new MySqlShard(server, options, "Asia/Tokyo")) {
        ValueType text = shard.column("varchar(20)");
        text.stored(Bound.of("the first asks for the weights"), shard);
        shard.roundTrips = 0;
        Map<ValueType, List<Argument>> common =
            Map.of(
                text,
                arguments("'Oslo'", "a@example.org"),
                shard.column("bigint"),
                arguments("7|'7'|7.0", 7, 7L, "7", BigDecimal.TEN),
                shard.column("datetime(3)"),
                arguments(
                    "'2026-03-28'|'2026-03-28 10:00:00'",
                    Timestamp.valueOf("2026-03-28 10:00:00"),
                    LocalDateTime.of(2026, 3, 28, 1, 2),
                    LocalDate.of(2026, 3, 28)));
        for (Map.Entry<ValueType, List<Argument>> each : common.entrySet()) {
          for (Argument argument : each.getValue()) {
            assertThat(each.getKey().compared(argument, shard))
                .isEqualTo(each.getKey().stored(argument, shard));
          }
        }
        assertThat(shard.roundTrips).as(options).isZero();
      }
    }
  }

  @OnEachBackend(only = {MARIADB, MYSQL})
  void valuesThatALaxServerWouldReplaceAreRefused(Backend server) throws Exception {
    try (MySqlShard shard = new MySqlShard(server)) {
      assertThatThrownBy(() -> shard.column("int NOT NULL").stored(Literal.NULL, shard))
          .hasFieldOrPropertyWithValue("errorCode", 1048);
      assertThatThrownBy(() -> shard.column("date").stored(new Literal("'0000-00-00'"), shard))
          .hasFieldOrPropertyWithValue("SQLState", "0A000");
      assertThatThrownBy(() -> shard.column("tinytext").stored(Bound.of("é".repeat(128)), shard))
          .hasFieldOrPropertyWithValue("SQLState", "22001");
      for (String type :
          List.of(
              "float",
              "enum('a')",
              "set('a')",
              "bit(3)",
              "time",
              "varchar(5) COLLATE latin2_czech_cs")) {
        assertThat(shard.column(type).category()).as(type).isEqualTo(ValueType.Category.UNHASHABLE);
      }
    }
  }

  @OnEachBackend(only = {MARIADB, MYSQL})
  void uncertainValuesAreRefused(Backend server) throws Exception {
    try (MySqlShard shard = new MySqlShard(server, "", "UTC")) {
      Argument lastInstant = new Literal("'2026-03-28 23:59:59.9999999'");
      shard.run(
          "SET sql_mode = IF(VERSION() LIKE '%MariaDB%', 'TIME_ROUND_FRACTIONAL', '')",
          Literal.NULL);
      ValueType date = shard.column("date");
      if (server == MARIADB) {
        assertThatThrownBy(() -> date.stored(lastInstant, shard))
            .hasFieldOrPropertyWithValue("SQLState", "0A000")
            .hasMessageContaining("without a time");
      } else {
        shard.run("INSERT INTO t VALUES (?1)", lastInstant);
        assertThat(shard.texts("SELECT k FROM t"))
            .containsExactly(date.stored(lastInstant, shard).toString());
      }
      ValueType latin = shard.column("varchar(9) COLLATE latin1_bin");
      assertThatThrownBy(() -> latin.stored(Bound.of("é".getBytes(UTF_8)), shard))
          .hasFieldOrPropertyWithValue("SQLState", "0A000")
          .hasMessageContaining("as bytes");
      // A server gives NULL for weights that outgrow its packet size.
      ValueType text = shard.column("varchar(9) COLLATE utf8mb4_turkish_ci");
      assertThatThrownBy(
              () ->
                  text.stored(
                      Bound.of("é"), (sql, value) -> shard.evaluate("NULLIF(?1, ?1)", value)))
          .hasFieldOrPropertyWithValue("SQLState", "0A000")
          .hasMessageContaining("no usable weights");
    }
  }

  private static List<Argument> arguments(String literals, Object... values) {
    return Stream.concat(
            Arrays.stream(literals.split("\\|", -1)).<Argument>map(Literal::new),
            Arrays.stream(values)
                .map(value -> value instanceof Argument argument ? argument : Bound.of(value)))
        .toList();
  }

  /** Stores each argument as a lax server would, then looks each up with and without an index. */
  private void check(
      MySqlShard shard,
      String setUp,
      String definition,
      List<Argument> arguments,
      int leastAccepted)
      throws SQLException {
    ValueType type = shard.column(definition + ", n int, KEY k (k)");
    String exact =
        definition.startsWith("timestamp")
            ? "UNIX_TIMESTAMP(k)"
            : definition.contains("binary") ? "k" : "CAST(k AS CHAR)";
    Map<Object, Object> keys = new HashMap<>();
    for (long n = 0; n < arguments.size(); n++) {
      Argument argument = arguments.get((int) n);
      Object predicted;
      try {
        predicted = type.stored(argument, shard);
      } catch (SQLException refused) {
        assertThat(refused.getSQLState())
            .as("%s %s: %s", definition, argument, refused)
            .matches("0A000|22...");
        continue;
      }
      try {
        shard.run("INSERT IGNORE INTO t VALUES (?1, " + n + ")", argument);
      } catch (SQLException notStored) {
        continue;
      }
      Object stored =
          canonical(
              shard,
              type,
              shard.fetch("SELECT " + exact + " FROM t WHERE n = " + n).get(0)[0].value());
      keys.put(n, stored);
      if (!Objects.equals(predicted, stored)) {
        faults.add(
            setUp
                + " "
                + definition
                + " stores "
                + argument
                + " as "
                + stored
                + ", not "
                + predicted);
      }
    }
    assertThat(keys).as(definition).hasSizeGreaterThanOrEqualTo(leastAccepted);
    for (Argument argument : arguments) {
      Object key = type.compared(argument, shard);
      for (String hint :
          ValueType.UNKNOWN.equals(key) ? List.<String>of() : List.of("FORCE", "IGNORE")) {
        for (Fetched[] row :
            shard.run("SELECT n FROM t " + hint + " INDEX (k) WHERE k = ?1", argument)) {
          if (!Objects.equals(keys.get(row[0].value()), key)) {
            faults.add(
                setUp
                    + " "
                    + definition
                    + " = "
                    + argument
                    + " matches "
                    + keys.get(row[0].value())
                    + ", not only "
                    + key);
          }
        }
      }
    }
  }

  private static Object canonical(MySqlShard shard, ValueType type, Object stored)
      throws SQLException {
    if (stored == null) {
      return null;
    }
    String text = stored.toString();
    return switch (type.family()) {
      case "integer", "decimal", "year" -> KeyTokens.canonical(new BigDecimal(text));
      case "date" -> text.startsWith("0000") ? text : LocalDate.parse(text);
      case "datetime" ->
          text.startsWith("0000") ? text : LocalDateTime.parse(text.replace(' ', 'T'));
      case "timestamp" ->
          Instant.EPOCH.plusNanos(new BigDecimal(text).movePointRight(9).longValueExact());
      case "binary" -> ByteBuffer.wrap((byte[]) stored);
      case "uuid" -> UUID.fromString(text);
      default -> type.stored(new Literal(shard.dialect.syntax().quoteString(text)), shard);
    };
  }
}
