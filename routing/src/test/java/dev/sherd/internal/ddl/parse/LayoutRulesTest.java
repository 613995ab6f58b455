package dev.sherd.internal.ddl.parse;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sherd.internal.catalog.Distribution;
import dev.sherd.internal.catalog.ObjectName;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.Test;

class LayoutRulesTest {
  private static final String CLEAN =
      "-- Layouts\nALTER TABLE orders DISTRIBUTED BY HASH(customer_id);\n";

  @Test
  void aFileMeansTheSameHoweverItWasSaved() throws SQLException {
    for (String text :
        List.of(
            CLEAN,
            CLEAN.replace("\n", "\r\n"),
            CLEAN.replace('\n', '\r'),
            CLEAN.replace(' ', '\u00a0'),
            CLEAN.replace("orders", "`Orders`").replace(";", ""))) {
      LayoutRules.Rule rule =
          LayoutRules.parse(text, "rules.sql").forTable(new ObjectName("", "orders"));
      assertThat(requireNonNull(rule).layout().distribution())
          .as(text)
          .isEqualTo(Distribution.hash(List.of("customer_id")));
    }
  }

  @Test
  void anErrorNamesTheFileAndTheLine() {
    assertThatThrownBy(
            () ->
                LayoutRules.parse(CLEAN.replace('\n', '\r') + "ALTER TABLE t BY HAND", "rules.sql"))
        .hasMessageContainingAll("rules.sql", "line 3");
  }
}
