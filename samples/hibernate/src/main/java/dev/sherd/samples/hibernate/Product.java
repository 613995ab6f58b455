package dev.sherd.samples.hibernate;

import jakarta.persistence.Column;
import jakarta.persistence.Entity;
import jakarta.persistence.GeneratedValue;
import jakarta.persistence.GenerationType;
import jakarta.persistence.Id;
import jakarta.persistence.JoinTable;
import jakarta.persistence.ManyToMany;
import jakarta.persistence.Table;
import java.util.HashSet;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

@Entity
@Table(name = "product")
class Product {
  @Id
  @GeneratedValue(strategy = GenerationType.UUID)
  @Nullable UUID id;

  @Column(unique = true)
  String name;

  @ManyToMany
  @JoinTable(name = "product_tag")
  Set<Tag> tags = new HashSet<>();

  Product() {}

  Product(String name, Set<Tag> tags) {
    this.name = name;
    this.tags.addAll(tags);
  }
}
