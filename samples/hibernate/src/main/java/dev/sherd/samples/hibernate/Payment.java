package dev.sherd.samples.hibernate;

import jakarta.persistence.Entity;
import jakarta.persistence.FetchType;
import jakarta.persistence.GeneratedValue;
import jakarta.persistence.GenerationType;
import jakarta.persistence.Id;
import jakarta.persistence.Inheritance;
import jakarta.persistence.InheritanceType;
import jakarta.persistence.ManyToOne;
import jakarta.persistence.Table;

@Entity
@Table(name = "payment")
@Inheritance(strategy = InheritanceType.JOINED)
class Payment {
  @Id
  @GeneratedValue(strategy = GenerationType.SEQUENCE)
  long id;

  @ManyToOne(fetch = FetchType.LAZY)
  Customer customer;

  int cents;

  Payment() {}

  Payment(Customer customer, int cents) {
    this.customer = customer;
    this.cents = cents;
  }
}
