package dev.sherd.samples.hibernate;

import jakarta.persistence.Entity;
import jakarta.persistence.Table;

@Entity
@Table(name = "card_payment")
class CardPayment extends Payment {
  String brand;

  CardPayment() {}

  CardPayment(Customer customer, int cents, String brand) {
    super(customer, cents);
    this.brand = brand;
  }
}
