package dev.sherd.samples.libraries;

import java.util.List;
import org.apache.ibatis.annotations.Insert;
import org.apache.ibatis.annotations.Options;
import org.apache.ibatis.annotations.Select;
import org.apache.ibatis.session.RowBounds;

/** A MyBatis mapper. */
interface Books {
  /** MyBatis puts the generated key into it. */
  final class Book {
    int id;
    String title = "";
    int shelf;
  }

  @Insert("INSERT INTO book (title, shelf) VALUES (#{title}, #{shelf})")
  @Options(useGeneratedKeys = true, keyProperty = "id")
  void add(Book book);

  @Select("SELECT * FROM book WHERE shelf = #{shelf} ORDER BY id DESC")
  List<Book> onShelf(int shelf, RowBounds page);
}
