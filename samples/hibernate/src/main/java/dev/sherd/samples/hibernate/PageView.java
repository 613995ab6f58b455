package dev.sherd.samples.hibernate;

import dev.sherd.hibernate.BitReversedId;
import jakarta.persistence.Entity;
import jakarta.persistence.Id;
import jakarta.persistence.Table;

/** The one entity that names Sherd. Its keys spread evenly, and its inserts are batched. */
@Entity
@Table(name = "page_view")
class PageView {
  @Id @BitReversedId long id;

  String path;

  PageView() {}

  PageView(String path) {
    this.path = path;
  }
}
