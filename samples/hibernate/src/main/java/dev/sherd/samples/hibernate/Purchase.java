package dev.sherd.samples.hibernate;

import jakarta.persistence.Column;
import jakarta.persistence.Entity;
import jakarta.persistence.FetchType;
import jakarta.persistence.GeneratedValue;
import jakarta.persistence.GenerationType;
import jakarta.persistence.Id;
import jakarta.persistence.JoinColumn;
import jakarta.persistence.ManyToOne;
import jakarta.persistence.Table;
import java.time.LocalDate;
import org.hibernate.annotations.PartitionKey;

/** Its key is a plain id. The partition keys make Hibernate name the row's place in its writes. */
@Entity
@Table(name = "purchase")
class Purchase {
  @Id
  @GeneratedValue(strategy = GenerationType.IDENTITY)
  int id;

  @PartitionKey
  @Column(name = "customer_id", nullable = false, updatable = false)
  long customerId;

  @PartitionKey
  @Column(nullable = false, updatable = false)
  LocalDate placed;

  @ManyToOne(fetch = FetchType.LAZY)
  @JoinColumn(name = "customer_id", insertable = false, updatable = false)
  Customer customer;

  @ManyToOne(fetch = FetchType.LAZY)
  Product product;

  int quantity;

  Purchase() {}

  Purchase(Customer customer, LocalDate placed, Product product, int quantity) {
    this.customerId = customer.id;
    this.customer = customer;
    this.placed = placed;
    this.product = product;
    this.quantity = quantity;
  }
}
