package dev.sherd.samples.boot;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.boot.micrometer.metrics.actuate.endpoint.MetricsEndpoint;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.data.domain.Limit;
import org.springframework.data.domain.Page;
import org.springframework.data.domain.PageRequest;
import org.springframework.data.domain.Sort;
import org.springframework.transaction.support.TransactionTemplate;

/** Only application.properties, the migrations and {@link Monitoring} name Sherd. */
@SpringBootApplication(proxyBeanMethods = false)
public class NotesApplication {
  private final Notes notes;
  private final TransactionTemplate transactions;

  NotesApplication(Notes notes, TransactionTemplate transactions) {
    this.notes = notes;
    this.transactions = transactions;
  }

  /** Takes a URL in place of the one in application.properties. */
  public static void main(String[] args) {
    try (ConfigurableApplicationContext context = start(args)) {
      context.getBean(NotesApplication.class).writeAndRead().forEach(System.out::println);
      System.out.println(twoPhaseCommits(context));
    }
  }

  /** What Actuator's metrics endpoint tells. */
  static String twoPhaseCommits(ConfigurableApplicationContext context) {
    return requireNonNull(
            context
                .getBean(MetricsEndpoint.class)
                .metric("sherd.commits", List.of("kind:two_phase")))
        .getMeasurements()
        .stream()
        .map(sample -> sample.getStatistic() + " " + sample.getValue())
        .collect(Collectors.joining(", ", "Two-phase commits: ", ""));
  }

  static ConfigurableApplicationContext start(String... urls) {
    return SpringApplication.run(
        NotesApplication.class,
        Stream.of(urls).map(url -> "--spring.datasource.url=" + url).toArray(String[]::new));
  }

  List<String> writeAndRead() {
    List<Note> saved =
        notes.saveAll(
            IntStream.rangeClosed(1, 40)
                .mapToObj(i -> new Note("author" + i % 7, "note " + (100 + i)))
                .toList());
    transactions.executeWithoutResult(
        transaction ->
            notes.findById(requireNonNull(saved.get(0).id)).orElseThrow().body = "first note");
    Page<Note> page = notes.findByAuthor("author1", PageRequest.of(0, 2, Sort.by("body")));
    return List.of(
        notes.count() + " notes",
        "The busiest authors: " + notes.busiestAuthors(Limit.of(2)),
        "Of "
            + page.getTotalElements()
            + " by author1: "
            + page.map(note -> note.body).getContent());
  }
}
