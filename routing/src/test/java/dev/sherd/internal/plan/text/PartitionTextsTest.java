package dev.sherd.internal.plan.text;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sherd.internal.dialect.postgres.PostgresDialect;
import dev.sherd.internal.plan.text.PartitionTexts.Text;
import dev.sherd.internal.sql.Limits;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class PartitionTextsTest {
  private final PartitionTexts texts = new PartitionTexts();

  private Text add(long number, String value) throws SQLException {
    Template sql = Template.of("SELECT 1", new PostgresDialect("shop", "C", true).syntax());
    Text text = new Text(number, value, sql, List.of());
    texts.add(text);
    return text;
  }

  @Test
  void eachPartitionFindsItsOwnText() throws SQLException {
    // These two texts and this number have one hash.
    List<Text> all = new ArrayList<>(List.of(add(0, "Aa"), add(0, "BB"), add(2112, null)));
    for (int i = -1000; i < 1000; i++) {
      assertThat(texts.get(i, null)).isNull();
      all.add(add(i, null));
      all.add(add(0, "v" + i));
    }
    for (Text text : all) {
      assertThat(texts.get(text.number(), text.value())).isSameAs(text);
    }
  }

  @Test
  void oldTextsGoOnceThereAreMoreThanATableCanHave() throws SQLException {
    for (int i = 0; i < 2 * Limits.LIVE_PARTITIONS; i++) {
      Text text = add(i, null);
      assertThat(texts.get(i, null)).isSameAs(text);
    }
    assertThat(texts.get(0, null)).isNull();
  }
}
