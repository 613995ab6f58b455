package dev.sherd.samples.boot;

import java.util.List;
import org.springframework.data.domain.Limit;
import org.springframework.data.domain.Page;
import org.springframework.data.domain.Pageable;
import org.springframework.data.jpa.repository.JpaRepository;
import org.springframework.data.jpa.repository.Query;

interface Notes extends JpaRepository<Note, Long> {
  Page<Note> findByAuthor(String author, Pageable page);

  @Query("select n.author from Note n group by n.author order by count(*) desc, n.author")
  List<String> busiestAuthors(Limit limit);
}
