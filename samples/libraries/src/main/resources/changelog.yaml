databaseChangeLog:
  - changeSet:
      id: books
      author: sample
      changes:
        - createTable:
            tableName: book
            columns:
              - column: {name: id, type: integer, autoIncrement: true, constraints: {primaryKey: true}}
              - column: {name: title, type: varchar(80), constraints: {nullable: false, unique: true}}
              - column: {name: shelf, type: integer}
        - createIndex: {tableName: book, indexName: book_shelf, columns: [column: {name: shelf}]}
  - changeSet:
      id: shelves
      author: sample
      preConditions:
        - tableExists: {tableName: book}
        - indexExists: {tableName: book, indexName: book_shelf}
      changes:
        - sql: CREATE TABLE shelf (id integer PRIMARY KEY, room varchar(20)) DISTRIBUTED BY BROADCAST
        - insert: {tableName: shelf, columns: [column: {name: id, valueNumeric: 0}, column: {name: room, value: hall}]}
        - insert: {tableName: shelf, columns: [column: {name: id, valueNumeric: 1}, column: {name: room, value: study}]}
