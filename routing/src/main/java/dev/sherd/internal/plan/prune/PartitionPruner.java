package dev.sherd.internal.plan.prune;

import dev.sherd.internal.catalog.KeyTokens;
import dev.sherd.internal.catalog.Partitioning;
import dev.sherd.internal.dialect.Dialect;
import dev.sherd.internal.dialect.ValueType;
import dev.sherd.internal.partition.Grain;
import dev.sherd.internal.partition.PartitionId;
import dev.sherd.internal.partition.PartitionRanges;
import dev.sherd.internal.partition.ZonedDays;
import dev.sherd.internal.sql.Argument;
import dev.sherd.internal.syntax.Operator;
import java.math.BigDecimal;
import java.sql.SQLException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;

/** Turns what a statement demands of a partition column into ranges of partitions. */
public record PartitionPruner(Partitioning partitioning, ValueType type, Filter filter) {
  PartitionSelection select(PruningContext context) throws SQLException {
    return select(filter, context);
  }

  private PartitionSelection select(Filter part, PruningContext context) throws SQLException {
    if (part instanceof Filter.And and) {
      PartitionSelection all = PartitionSelection.ALL;
      for (Filter demand : and.parts()) {
        all = all.intersect(select(demand, context));
      }
      return all;
    }
    List<PartitionSelection> alternatives = new ArrayList<>();
    if (part instanceof Filter.Or or) {
      for (Filter alternative : or.parts()) {
        alternatives.add(select(alternative, context));
      }
    } else if (part instanceof Filter.Test test) {
      List<Argument> arguments = test.arguments(context);
      if (arguments == null || (test.operator() != Operator.EQUAL && !type.keepsOrder())) {
        return PartitionSelection.ALL;
      }
      for (Argument argument : arguments) {
        // In a list, one value's type can change how the backend reads the others.
        boolean inList = arguments.size() > 1 && type.category() != ValueType.Category.TEXT;
        ValueType comparedAs =
            test.ofDate() ? context.dialect().dateType() : inList ? type : type.forPartitions();
        Object value = comparedAs.compared(argument, context.services());
        alternatives.add(value == null ? PartitionSelection.NONE : select(test, value, context));
      }
    }
    return PartitionSelection.union(alternatives);
  }

  private PartitionSelection select(Filter.Test test, Object value, PruningContext context) {
    Operator operator = test.operator();
    Grain grain = partitioning.grain();
    if (grain == null) {
      return test.ofDate() ? PartitionSelection.ALL : plain(operator, value);
    }
    ZoneId zone = context.services().zone();
    if (partitioning.form() == Partitioning.Form.FROM_UNIXTIME) {
      return value instanceof Number seconds && !test.ofDate()
          ? PartitionSelection.ordinary(instants(operator, seconds, 1, grain, zone))
          : PartitionSelection.ALL;
    }
    boolean mixed =
        context.dialect().has(Dialect.Trait.DYNAMIC_TYPES)
            && type.category() != ValueType.Category.TEXT;
    LocalDate day = StoredDates.dayOf(value);
    if (day != null) {
      // Every number sorts before all text, and date() reads a number as a Julian day.
      boolean numbersMatch = mixed && (test.ofDate() || !boundsBelow(operator));
      int slack = test.ofDate() ? type.dateSlack() : 0;
      LocalDate low =
          operator == Operator.GREATER && value instanceof LocalDate && holdsWholeDays(test)
              ? day.plusDays(1)
              : day;
      LocalDate high =
          operator == Operator.LESS && StoredDates.startsItsDay(value) ? day.minusDays(1) : day;
      return new PartitionSelection(
          range(operator, grain.idOf(low.minusDays(slack)), grain.idOf(high.plusDays(slack))),
          numbersMatch ? PartitionRanges.ALL : PartitionRanges.NONE);
    }
    if (test.ofDate()) {
      return PartitionSelection.ALL;
    }
    if (value instanceof Instant instant) {
      BigDecimal seconds =
          BigDecimal.valueOf(instant.getEpochSecond())
              .add(BigDecimal.valueOf(instant.getNano(), 9));
      return PartitionSelection.ordinary(
          instants(operator, (Number) KeyTokens.canonical(seconds), 1, grain, zone));
    }
    if (value instanceof Number ticks && mixed) {
      return new PartitionSelection(
          boundsAbove(operator) ? PartitionRanges.NONE : PartitionRanges.ALL,
          instants(operator, ticks, StoredDates.ticksPerSecond(context.dialect()), grain, zone));
    }
    return PartitionSelection.ALL;
  }

  private boolean holdsWholeDays(Filter.Test test) {
    return test.ofDate() || type.category() == ValueType.Category.DATE;
  }

  private PartitionSelection plain(Operator operator, Object value) {
    if (value instanceof String text && type.category() == ValueType.Category.TEXT) {
      return PartitionSelection.ordinary(
          range(operator, PartitionId.of(text), PartitionId.of(text)));
    }
    if (!(value instanceof Number number)) {
      return PartitionSelection.ALL;
    }
    long floor = StoredDates.floor(number);
    boolean whole = number instanceof Long;
    long low = operator == Operator.GREATER && whole && floor < Long.MAX_VALUE ? floor + 1 : floor;
    long high = operator == Operator.LESS && whole && floor > Long.MIN_VALUE ? floor - 1 : floor;
    return PartitionSelection.ordinary(range(operator, PartitionId.of(low), PartitionId.of(high)));
  }

  private static PartitionRanges instants(
      Operator operator, Number ticks, int ticksPerSecond, Grain grain, ZoneId zone) {
    long floor = StoredDates.floor(ticks);
    long second = Math.floorDiv(floor, ticksPerSecond);
    if (operator == Operator.EQUAL) {
      return PartitionRanges.of(grain.idOf(ZonedDays.dayOf(second, zone)));
    }
    boolean below = operator == Operator.LESS && ticks instanceof Long && floor > Long.MIN_VALUE;
    return range(
        operator,
        grain.idOf(ZonedDays.earliestFrom(second, zone)),
        grain.idOf(
            ZonedDays.latestUpTo(below ? Math.floorDiv(floor - 1, ticksPerSecond) : second, zone)));
  }

  private static PartitionRanges range(Operator operator, PartitionId low, PartitionId high) {
    return PartitionRanges.between(
        boundsBelow(operator) ? low : null, boundsAbove(operator) ? high : null);
  }

  private static boolean boundsBelow(Operator operator) {
    return operator != Operator.LESS && operator != Operator.LESS_OR_EQUAL;
  }

  private static boolean boundsAbove(Operator operator) {
    return operator != Operator.GREATER && operator != Operator.GREATER_OR_EQUAL;
  }
}
