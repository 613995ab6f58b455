package dev.sherd.internal.partition;

import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.temporal.ChronoUnit;
import java.util.Arrays;
import java.util.Optional;

/** The span of a date partition. Its id is the date's digits: 20260328, 202603 or 2026. */
public enum Grain {
  DAY("%Y%m%d", 1, ChronoUnit.DAYS),
  MONTH("%Y%m", 100, ChronoUnit.MONTHS),
  YEAR("%Y", 10_000, ChronoUnit.YEARS);

  public static final LocalDate FIRST_DAY = LocalDate.of(0, 1, 1);
  public static final LocalDate LAST_DAY = LocalDate.of(9999, 12, 31);

  private final String format;
  private final int divisor;
  private final ChronoUnit unit;

  Grain(String format, int divisor, ChronoUnit unit) {
    this.format = format;
    this.divisor = divisor;
    this.unit = unit;
  }

  public static Optional<Grain> ofFormat(String format) {
    return Arrays.stream(values()).filter(grain -> grain.format.equals(format)).findFirst();
  }

  /** Whether the day has a four-digit year, and so a partition. */
  public static boolean covers(LocalDate day) {
    return !day.isBefore(FIRST_DAY) && !day.isAfter(LAST_DAY);
  }

  public String format() {
    return format;
  }

  /** Keeps the order of days, also of those that {@link #covers} rejects. */
  public PartitionId idOf(LocalDate day) {
    return PartitionId.of(numberOf(day));
  }

  public long numberOf(LocalDate day) {
    long digits = day.getYear() * 10_000L + day.getMonthValue() * 100L + day.getDayOfMonth();
    return this == DAY ? digits : Math.floorDiv(digits, divisor);
  }

  /**
   * The first day of a partition.
   *
   * @throws DateTimeException if the id is no date of this grain
   */
  public LocalDate firstDay(PartitionId id) {
    long digits = id.number() * divisor;
    if (id.text() != null || id.number() < 0 || id.number() > 99_991_231 / divisor) {
      throw new DateTimeException(id + " is not a date of the form " + format);
    }
    return LocalDate.of(
        (int) (digits / 10_000),
        this == YEAR ? 1 : (int) (digits / 100 % 100),
        this == DAY ? (int) (digits % 100) : 1);
  }

  /** The first day of the partition after the one that holds the given day. */
  public LocalDate nextStart(LocalDate day) {
    return firstDay(idOf(day)).plus(1, unit);
  }

  /** How many partitions lie from one day to another, both included. */
  public long count(LocalDate from, LocalDate to) {
    return unit.between(firstDay(idOf(from)), firstDay(idOf(to))) + 1;
  }
}
