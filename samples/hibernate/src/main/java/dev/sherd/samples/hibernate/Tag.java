package dev.sherd.samples.hibernate;

import jakarta.persistence.Entity;
import jakarta.persistence.Id;
import jakarta.persistence.Table;

@Entity
@Table(name = "tag")
class Tag {
  @Id String name;

  Tag() {}

  Tag(String name) {
    this.name = name;
  }
}
