package dev.sherd.internal.result;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.LocalDate;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.Test;

class ValuesCursorTest {
  private static ResultSet holding(Object value) {
    return ValuesCursor.row(new Object[] {value});
  }

  @Test
  void keepsEveryDigitOfALargeKey() throws SQLException {
    long key = 4611686018427387905L;
    for (Object value : List.of(key, "" + key, new BigDecimal(key), BigInteger.valueOf(key))) {
      assertThat(holding(value).getLong(1)).isEqualTo(key);
      assertThat(holding(value).getString(1)).isEqualTo("4611686018427387905");
      assertThat(holding(value).getObject(1, BigDecimal.class)).isEqualTo(new BigDecimal(key));
    }
  }

  @Test
  void refusesANumberThatDoesNotFit() {
    for (Object value : List.of(1L << 31, "1e999999999", 1e30)) {
      assertThat(
              catchThrowableOfType(SQLException.class, () -> holding(value).getInt(1))
                  .getSQLState())
          .isEqualTo("22003");
    }
    assertThat(
            catchThrowableOfType(SQLException.class, () -> holding("seven").getInt(1))
                .getSQLState())
        .isEqualTo("22018");
  }

  @Test
  void convertsBetweenTheUsualTypes() throws SQLException {
    UUID id = UUID.fromString("550e8400-e29b-41d4-a716-446655440000");
    assertThat(holding(id.toString()).getObject(1, UUID.class)).isEqualTo(id);
    assertThat(holding(0).getBoolean(1)).isFalse();
    assertThat(holding("t").getBoolean(1)).isTrue();
    assertThat(holding(true).getInt(1)).isEqualTo(1);
    assertThat(holding("2026-01-02 03:04:05").getObject(1, LocalDate.class))
        .isEqualTo(LocalDate.of(2026, 1, 2));
  }

  @Test
  void walksItsRowsAndReportsNulls() throws SQLException {
    try (Cursor cursor =
        new ValuesCursor(
            List.of(ColumnInfo.bigint("id"), ColumnInfo.bigint("ID")),
            List.<Object[]>of(new Object[] {null, 2L}))) {
      assertThat(cursor.next()).isTrue();
      ResultSet row = cursor.holder(1);
      assertThat(row.getLong("ID")).isZero();
      assertThat(row.wasNull()).isTrue();
      assertThatThrownBy(() -> row.getLong(3)).hasMessageContaining("no column 3");
      assertThat(cursor.next()).isFalse();
      assertThatThrownBy(() -> row.getLong(1)).hasMessageContaining("not on a row");
    }
  }
}
