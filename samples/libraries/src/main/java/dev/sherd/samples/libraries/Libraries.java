package dev.sherd.samples.libraries;

import dev.sherd.SherdDataSource;
import java.nio.file.Files;
import java.util.List;
import javax.sql.DataSource;
import liquibase.command.CommandScope;
import liquibase.exception.CommandExecutionException;
import org.apache.ibatis.mapping.Environment;
import org.apache.ibatis.session.Configuration;
import org.apache.ibatis.session.ExecutorType;
import org.apache.ibatis.session.RowBounds;
import org.apache.ibatis.session.SqlSession;
import org.apache.ibatis.session.SqlSessionFactoryBuilder;
import org.apache.ibatis.transaction.jdbc.JdbcTransactionFactory;
import org.jooq.DSLContext;
import org.jooq.Field;
import org.jooq.SQLDialect;
import org.jooq.Table;
import org.jooq.impl.DSL;
import org.jooq.impl.SQLDataType;

/** Liquibase creates the tables, MyBatis fills them, and jOOQ reports on them. */
public final class Libraries {
  private Libraries() {}

  /** Takes the URL of an empty cluster, or makes one of SQLite files. */
  public static void main(String[] args) throws Exception {
    String url =
        args.length > 0
            ? args[0]
            : "jdbc:sherd:sqlite:"
                + Files.createTempDirectory("books").resolve("books")
                + "{0..3}.db";
    migrate(url);
    try (SherdDataSource source = new SherdDataSource(url)) {
      System.out.println(withMyBatis(source));
      System.out.println(
          withJooq(
              source,
              url.startsWith("jdbc:sherd:sqlite:") ? SQLDialect.SQLITE : SQLDialect.POSTGRES));
    }
  }

  static void migrate(String url) throws CommandExecutionException {
    new CommandScope("update")
        .addArgumentValue("url", url)
        .addArgumentValue("driver", "dev.sherd.SherdDriver")
        .addArgumentValue("changelogFile", "changelog.yaml")
        .execute();
  }

  static List<String> withMyBatis(DataSource source) {
    Configuration configuration =
        new Configuration(new Environment("books", new JdbcTransactionFactory(), source));
    configuration.addMapper(Books.class);
    try (SqlSession session =
        new SqlSessionFactoryBuilder().build(configuration).openSession(ExecutorType.BATCH)) {
      Books books = session.getMapper(Books.class);
      Books.Book book = new Books.Book();
      for (int i = 1; i <= 12; i++) {
        book = new Books.Book();
        book.title = "Volume " + i;
        book.shelf = i % 3 == 0 ? 0 : 1;
        books.add(book);
      }
      session.commit();
      return List.of(
          "The last key: " + book.id,
          "A page: "
              + books.onShelf(1, new RowBounds(1, 2)).stream().map(found -> found.title).toList());
    }
  }

  static List<String> withJooq(DataSource source, SQLDialect dialect) {
    DSLContext sql = DSL.using(source, dialect);
    Table<?> book = DSL.table(DSL.name("book"));
    Field<Integer> id = DSL.field(DSL.name("id"), SQLDataType.INTEGER.identity(true));
    Field<String> title = DSL.field(DSL.name("title"), String.class);
    Field<Integer> shelf = DSL.field(DSL.name("shelf"), Integer.class);
    Field<String> room = DSL.field(DSL.name("room"), String.class);
    int key =
        sql.insertInto(book, title, shelf)
            .values("Atlas", 0)
            .returningResult(id)
            .fetchSingle()
            .value1();
    sql.transaction(
        inside ->
            inside
                .dsl()
                .insertInto(book, title, shelf)
                .values("Atlas", 1)
                .onConflict(title)
                .doUpdate()
                .set(shelf, 1)
                .execute());
    return List.of(
        "A new key: " + key,
        "Books in each room: "
            + sql.select(room, DSL.count())
                .from(book)
                .join(DSL.table(DSL.name("shelf")))
                .on(shelf.eq(DSL.field(DSL.name("shelf", "id"), Integer.class)))
                .groupBy(room)
                .orderBy(room)
                .fetchMap(room, DSL.count()),
        "Tables: "
            + sql.meta().getTables().stream()
                .map(Table::getName)
                .filter(name -> name.matches("(book|shelf|sherd).*"))
                .sorted()
                .toList());
  }
}
