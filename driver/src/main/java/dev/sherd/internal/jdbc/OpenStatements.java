package dev.sherd.internal.jdbc;

import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;

/**
 * The statements that a connection must close when it closes. Each knows its place in the list,
 * since hashing a new object costs a noticeable part of a short statement. Thread-safe.
 */
final class OpenStatements {
  private final List<Place> places = new ArrayList<>();

  /** Where a statement is listed. */
  final class Place {
    private final Statement statement;
    private int index;

    private Place(Statement statement, int index) {
      this.statement = statement;
      this.index = index;
    }

    /** The last in the list takes this place. */
    void leave() {
      synchronized (OpenStatements.this) {
        if (index < places.size() && places.get(index).equals(this)) {
          Place last = places.get(places.size() - 1);
          places.set(index, last);
          last.index = index;
          places.remove(places.size() - 1);
        }
      }
    }
  }

  synchronized Place add(Statement statement) {
    Place place = new Place(statement, places.size());
    places.add(place);
    return place;
  }

  synchronized List<Statement> takeAll() {
    List<Statement> all = places.stream().map(place -> place.statement).toList();
    places.clear();
    return all;
  }
}
