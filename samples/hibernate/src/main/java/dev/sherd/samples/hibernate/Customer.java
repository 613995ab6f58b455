package dev.sherd.samples.hibernate;

import jakarta.persistence.Column;
import jakarta.persistence.Entity;
import jakarta.persistence.GeneratedValue;
import jakarta.persistence.GenerationType;
import jakarta.persistence.Id;
import jakarta.persistence.OneToMany;
import jakarta.persistence.Table;
import jakarta.persistence.Version;
import java.util.ArrayList;
import java.util.List;

@Entity
@Table(name = "customer")
class Customer {
  @Id
  @GeneratedValue(strategy = GenerationType.SEQUENCE)
  long id;

  @Column(unique = true, nullable = false)
  String email;

  String city;

  @Version int version;

  @OneToMany(mappedBy = "customer")
  List<Purchase> purchases = new ArrayList<>();

  Customer() {}

  Customer(String email, String city) {
    this.email = email;
    this.city = city;
  }
}
