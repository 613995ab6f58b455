package dev.sherd.internal.backend.postgres;

import static dev.sherd.testing.Backend.POSTGRESQL;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sherd.internal.catalog.KeyTokens;
import dev.sherd.internal.dialect.ValueType;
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
import java.sql.Date;
import java.sql.SQLException;
import java.sql.Timestamp;
import java.sql.Types;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Calendar;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.TimeZone;
import java.util.UUID;
import java.util.stream.Stream;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.parallel.Isolated;
import org.postgresql.util.PGobject;

/** What Sherd expects a PostgreSQL column to store and to match is what the server does. */
@Isolated("changes the JVM's zone")
class PostgresPlacementTest {
  private static final UUID ID = UUID.fromString("550e8400-e29b-41d4-a716-446655440000");

  @OnEachBackend(only = POSTGRESQL)
  void numbers(Backend server) throws Exception {
    List<Argument> arguments =
        arguments(
            "7|-7|7.0|7.5|-7.5|6.5|7.005|1e3|1250|.5|'7'|' 7 '|'+7'|'7.50'|'NaN'|'inf'|E'\\067'|$$7$$|9223372036854775807|9223372036854775808|9007199254740993|9007199254740992|NULL|TRUE",
            7,
            7L,
            (short) 7,
            (byte) 7,
            6.5,
            7.5f,
            9007199254740992d,
            Double.NaN,
            "7",
            "x",
            BigInteger.TEN,
            new BigDecimal("7.000"),
            new BigDecimal("6.5"),
            new BigDecimal("1E+3"),
            object("int8", "7"),
            typed("7", Types.BIGINT),
            typed(7.9, Types.INTEGER),
            typed("7", Types.OTHER),
            typed(7L, Types.BIGINT),
            typed(9007199254740993L, Types.DOUBLE),
            new Bound(Setter.TYPED_OBJECT, new BigDecimal("7.456"), Types.NUMERIC, 1),
            new Bound(Setter.NULL, null, Types.INTEGER, null),
            new Fetched("7.50", "numeric"),
            new Fetched("6.5", "float8"));
    for (String options : List.of("", "&stringtype=unspecified")) {
      PostgresShard.use(
          server,
          options,
          shard -> {
            shard.execute("CREATE DOMAIN cents AS numeric(9, 2); CREATE DOMAIN price AS cents");
            check(shard, arguments, "smallint", "bigint", "numeric", "numeric(6, -2)", "price");
          });
    }
  }

  @OnEachBackend(only = POSTGRESQL)
  void strings(Backend server) throws Exception {
    List<Argument> arguments =
        arguments(
            "'a'|'a '|'a     '|'é😀    '|''|'it''s'|E'a\\tb'|e'a''b'|'a\\b'|$x$a $x$|N'a '|7|007|1.50|1e2|TRUE|'sad'|NULL",
            "a",
            "a  ",
            "ab    ",
            "a\ud800",
            "sad",
            'a',
            7L,
            1e20,
            true,
            ID,
            new BigDecimal("1E+2"),
            LocalDate.of(2026, 1, 2),
            Timestamp.valueOf("2026-01-02 03:04:05"),
            typed("a ", Types.CHAR),
            typed("sad", Types.OTHER),
            typed(7, Types.VARCHAR),
            new Bound(Setter.CHARACTER_STREAM, "a "),
            object("text", "a "),
            object("mood", "sad"),
            new Fetched("a  ", "bpchar"),
            new Fetched("a ", "text"),
            new Fetched("sad", "\"mood\""),
            new Fetched("a", "\"name\""));
    PostgresShard.use(
        server,
        "",
        shard -> {
          shard.execute("CREATE TYPE mood AS ENUM ('sad', 'a', 'a ')");
          check(shard, arguments, "text", "varchar", "varchar(3)", "char(3)", "mood");
        });
  }

  @OnEachBackend(only = POSTGRESQL)
  void uuidsBytesAndBooleans(Backend server) throws Exception {
    List<Argument> arguments =
        arguments(
            "'"
                + ID
                + "'|'{"
                + ID
                + "}'|'550E8400E29B41D4A716446655440000'|'\\x00fe'|'a\\000'|'abc'|TRUE|false|'yes'|'0'",
            ID,
            ID.toString(),
            new byte[] {0, -2},
            new byte[0],
            true,
            typed(ID.toString(), Types.OTHER),
            typed(1, Types.BOOLEAN),
            object("uuid", ID.toString()),
            new Bound(Setter.BINARY_STREAM, new byte[] {1}));
    for (String options : List.of("", "&stringtype=unspecified")) {
      PostgresShard.use(
          server, options, shard -> check(shard, arguments, "uuid", "bytea", "boolean"));
    }
  }

  @OnEachBackend(only = POSTGRESQL)
  void datesAndTimesInAnyZone(Backend server) throws Exception {
    TimeZone before = TimeZone.getDefault();
    try {
      for (String zone : List.of("Asia/Tokyo", "America/Lima", "Europe/Berlin")) {
        TimeZone.setDefault(TimeZone.getTimeZone(zone));
        PostgresShard.use(
            server,
            "",
            shard -> {
              if (zone.equals("America/Lima")) {
                shard.execute("SET TimeZone = 'Europe/Berlin'; SET DateStyle = 'ISO, DMY'");
              }
              check(
                  shard,
                  times(),
                  "date",
                  "timestamp",
                  "timestamp(0)",
                  "timestamptz",
                  "timestamptz(2)");
            });
      }
    } finally {
      TimeZone.setDefault(before);
    }
  }

  /** Berlin skips 02:30 on 29 March 2026, and Lima skipped 00:30 on 1 January 1994. */
  private static List<Argument> times() {
    Calendar kathmandu = Calendar.getInstance(TimeZone.getTimeZone("Asia/Kathmandu"), Locale.ROOT);
    Timestamp late = Timestamp.valueOf("2026-01-02 23:59:59.9999995");
    return arguments(
        "'2026-01-02'|'2026-01-02 23:59:59.9999999'|'2026-01-02T23:59:59.5'|'1999-12-31 23:59:59.5'|'2026-01-02 10:00:00.0000005'"
            + "|'2026-01-02 10:00:00.0000015'|'2026-01-02 23:30-05'|'2026-01-02T23:30:00.125Z'|'2026-01-02 24:00:00'|'2026-01-02 23:59:60'"
            + "|'2026-03-29 02:30'|'2026-03-29 03:30'|'01/02/2026'|'20260102'|'2026-01-02 03:00 Asia/Tokyo'|'epoch'|'infinity'|'-infinity'"
            + "|'0001-02-29 BC'|'0044-03-15 12:00:00+01 BC'|'12345-01-01'",
        late,
        Timestamp.valueOf("2026-01-02 00:00:00"),
        Timestamp.valueOf("2026-03-29 02:30:00"),
        Timestamp.valueOf("1969-12-31 23:59:59.0000004"),
        Timestamp.valueOf("1850-01-01 00:00:01"),
        Timestamp.valueOf("1500-03-01 00:00:00"),
        Date.valueOf("2026-01-02"),
        Date.valueOf("1994-01-01"),
        new Date(1_774_780_000_000L),
        new Bound(Setter.TIMESTAMP, late, Types.OTHER, kathmandu),
        new Bound(Setter.DATE, Date.valueOf("2026-01-02"), Types.OTHER, kathmandu),
        typed(late, Types.TIMESTAMP),
        typed(late, Types.DATE),
        typed(Date.valueOf("2026-01-02"), Types.DATE),
        typed("2026-01-02 10:00:00", Types.TIMESTAMP),
        typed("2026-01-02", Types.OTHER),
        typed(LocalDateTime.parse("2026-01-02T23:00"), Types.TIMESTAMP),
        typed(OffsetDateTime.parse("2026-01-02T23:00-05:00"), Types.TIMESTAMP_WITH_TIMEZONE),
        LocalDate.of(2026, 1, 2),
        LocalDate.of(-43, 3, 15),
        LocalDate.MAX,
        LocalDateTime.MIN,
        OffsetDateTime.MAX,
        LocalDateTime.parse("2026-03-29T02:30"),
        LocalDateTime.parse("1994-01-01T00:30"),
        LocalDateTime.parse("2026-10-25T02:30"),
        LocalDateTime.parse("2026-01-02T23:59:59.9999995"),
        LocalDateTime.parse("2026-01-02T10:00:00.0000025"),
        LocalDateTime.parse("1500-03-01T00:00"),
        LocalDateTime.parse("2026-01-02T00:00"),
        OffsetDateTime.parse("2026-03-29T01:30Z"),
        OffsetDateTime.parse("2026-01-01T23:00Z"),
        OffsetDateTime.parse("2026-01-02T23:59:59.9999995+05:45"),
        OffsetDateTime.parse("1500-03-01T00:00+01:00"),
        new Fetched("2026-01-02 20:00:00+00", "timestamptz"),
        new Fetched("2026-01-02 20:00:00", "timestamp"),
        new Fetched("infinity", "date"));
  }

  @OnEachBackend(only = POSTGRESQL)
  void commonKeysNeedNoRoundTrip(Backend server) throws Exception {
    PostgresShard.use(
        server,
        "",
        shard -> {
          Timestamp time = Timestamp.valueOf("2026-01-02 03:04:05");
          LocalDateTime wall = time.toLocalDateTime();
          known(shard, "bigint", 7L, arguments("7|'7'|7.0", 7, 7L, "7", new BigDecimal("7.00")));
          known(shard, "varchar(9)", "a b", arguments("'a b'|E'a b'|$$a b$$", "a b"));
          known(shard, "uuid", ID, arguments("'" + ID + "'", ID));
          known(
              shard,
              "date",
              wall.toLocalDate(),
              arguments("'2026-01-02'", wall.toLocalDate(), Date.valueOf("2026-01-02")));
          known(shard, "timestamp(3)", wall, arguments("'2026-01-02 03:04:05'", time, wall));
          known(
              shard,
              "timestamptz",
              time.toInstant(),
              arguments(
                  "'" + time.toInstant() + "'", time, time.toInstant().atOffset(ZoneOffset.UTC)));
          assertThat(shard.evaluations).isZero();
        });
  }

  private static void known(PostgresShard shard, String type, Object key, List<Argument> arguments)
      throws SQLException {
    ValueType valueType = shard.dialect.valueType(shard.table(type));
    for (Argument argument : arguments) {
      assertThat(valueType.stored(argument, shard)).as("%s", argument).isEqualTo(key);
      assertThat(valueType.compared(argument, shard)).as("%s", argument).isEqualTo(key);
    }
  }

  @OnEachBackend(only = POSTGRESQL)
  void anInstantBoundsWallTimesExceptNearAClockChange(Backend server) throws Exception {
    PostgresShard.use(
        server,
        "",
        shard -> {
          shard.execute("SET TimeZone = 'Europe/Berlin'");
          ValueType type = shard.dialect.valueType(shard.table("timestamp")).forPartitions();
          assertThat(type.compared(new Fetched("2026-01-01 23:30:00+00", "timestamptz"), shard))
              .isEqualTo(LocalDateTime.parse("2026-01-02T00:30"));
          assertThat(type.compared(new Fetched("2026-03-29 01:30:00+00", "timestamptz"), shard))
              .isSameAs(ValueType.UNKNOWN);
        });
  }

  @OnEachBackend(only = POSTGRESQL)
  void movingLiteralsPlaceNothing(Backend server) throws Exception {
    PostgresShard.use(
        server,
        "",
        shard -> {
          ValueType type = shard.dialect.valueType(shard.table("timestamp"));
          for (Argument moving :
              arguments(
                  "'now'|' Today '|'tomorrow 10:00'|E'\\171esterday'", typed("now", Types.OTHER))) {
            assertThatThrownBy(() -> type.stored(moving, shard))
                .hasFieldOrPropertyWithValue("SQLState", "0A000")
                .hasMessageContaining("CURRENT_DATE");
            assertThat(type.compared(moving, shard)).isSameAs(ValueType.UNKNOWN);
          }
        });
  }

  @OnEachBackend(only = POSTGRESQL)
  void typesAndCollationsDecideWhatCanBeAKey(Backend server) throws Exception {
    PostgresShard.use(
        server,
        "",
        shard -> {
          shard.execute(
              "CREATE COLLATION loose (provider = icu, locale = 'und-u-ks-level2', deterministic = false)");
          shard.execute("CREATE COLLATION tidy (provider = icu, locale = 'und')");
          for (String type :
              List.of(
                  "text COLLATE loose", "float8", "jsonb", "int[]", "varchar(3)[]", "interval")) {
            assertThat(shard.dialect.valueType(shard.table(type)).category())
                .as(type)
                .isEqualTo(ValueType.Category.UNHASHABLE);
          }
          assertThat(shard.dialect.valueType(shard.table("text")).keepsOrder()).isTrue();
          assertThat(shard.dialect.valueType(shard.table("text COLLATE tidy")).keepsOrder())
              .isFalse();
        });
  }

  private static void check(PostgresShard shard, List<Argument> arguments, String... types)
      throws SQLException {
    SoftAssertions softly = new SoftAssertions();
    for (String type : types) {
      ValueType valueType = shard.dialect.valueType(shard.table(type));
      String canonical = canonicalSql(valueType.family());
      int accepted = 0;
      for (Argument argument : arguments) {
        List<Fetched> stored =
            unlessRejected(shard, "INSERT INTO t VALUES (?1) RETURNING " + canonical, argument);
        if (stored != null) {
          accepted++;
          softly
              .assertThat(valueType.stored(argument, shard))
              .as("%s stores %s", type, argument)
              .isEqualTo(key(valueType.family(), stored.get(0)));
        }
      }
      softly.assertThat(accepted).as("values that %s accepts", type).isGreaterThan(4);
      for (Argument argument : arguments) {
        List<Fetched> matched =
            unlessRejected(shard, "SELECT " + canonical + " FROM t WHERE c = ?1", argument);
        for (ValueType view :
            matched == null
                ? List.<ValueType>of()
                : List.of(valueType, valueType.forPartitions())) {
          Object compared = view.compared(argument, shard);
          boolean midnight =
              !view.equals(valueType) && type.equals("date") && compared instanceof LocalDateTime;
          for (Fetched row : ValueType.UNKNOWN.equals(compared) ? List.<Fetched>of() : matched) {
            Object key = key(valueType.family(), row);
            softly
                .assertThat(compared)
                .as("%s matches %s", type, argument)
                .isEqualTo(midnight ? ((LocalDate) key).atStartOfDay() : key);
          }
        }
      }
    }
    softly.assertAll();
  }

  private static List<Fetched> unlessRejected(PostgresShard shard, String sql, Argument argument) {
    try {
      return shard.column(sql, argument);
    } catch (SQLException e) {
      assertThat(e.getSQLState()).as("%s", e).matches("22...|42804|42883");
      return null;
    }
  }

  /** Has the server print the column in a form that owes nothing to Sherd's own readers. */
  private static String canonicalSql(String family) {
    return switch (family) {
      case "date", "timestamp", "timestamptz" -> "extract(epoch FROM c)::text";
      case "bytea" -> "encode(c, 'hex')";
      default -> "c::text";
    };
  }

  private static Object key(String family, Fetched printed) {
    String text = (String) printed.value();
    if (text == null) {
      return null;
    }
    boolean past = text.startsWith("-");
    boolean special = text.matches("NaN|-?Infinity");
    return switch (family) {
      case "integer", "numeric" ->
          special ? Double.valueOf(text) : KeyTokens.canonical(new BigDecimal(text));
      case "date" ->
          special
              ? (past ? LocalDate.MIN : LocalDate.MAX)
              : LocalDate.ofInstant(instant(text), ZoneOffset.UTC);
      case "timestamp" ->
          special
              ? (past ? LocalDateTime.MIN : LocalDateTime.MAX)
              : LocalDateTime.ofInstant(instant(text), ZoneOffset.UTC);
      case "timestamptz" -> special ? (past ? Instant.MIN : Instant.MAX) : instant(text);
      case "uuid" -> UUID.fromString(text);
      case "bytea" -> ByteBuffer.wrap(HexFormat.of().parseHex(text));
      case "boolean" -> text.equals("true") ? 1L : 0L;
      default -> text;
    };
  }

  private static Instant instant(String seconds) {
    BigDecimal[] parts = new BigDecimal(seconds).divideAndRemainder(BigDecimal.ONE);
    return Instant.ofEpochSecond(parts[0].longValue(), parts[1].movePointRight(9).longValue());
  }

  private static List<Argument> arguments(String literals, Object... values) {
    List<Argument> all = new ArrayList<>();
    Stream.of(literals.split("\\|", -1)).map(Literal::new).forEach(all::add);
    Stream.of(values)
        .map(value -> value instanceof Argument argument ? argument : Bound.of(value))
        .forEach(all::add);
    return all;
  }

  private static Bound typed(Object value, int sqlType) {
    return new Bound(Setter.TYPED_OBJECT, value, sqlType, null);
  }

  private static PGobject object(String type, String value) throws SQLException {
    PGobject object = new PGobject();
    object.setType(type);
    object.setValue(value);
    return object;
  }
}
