CREATE TABLE cities (name varchar PRIMARY KEY, country varchar) DISTRIBUTED BY BROADCAST;
INSERT INTO cities VALUES ('Lagos', 'Nigeria'), ('Lima', 'Peru'), ('Oslo', 'Norway');

CREATE TABLE customers (id bigint PRIMARY KEY, name varchar NOT NULL) DISTRIBUTED BY HASH(id);
INSERT INTO customers
WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 100)
SELECT n, 'Customer ' || n FROM numbers;

CREATE TABLE logins (
  customer_id bigint NOT NULL COMMENT 'Who',
  city        varchar NOT NULL,
  login_time  timestamp NOT NULL,
  PRIMARY KEY (login_time, customer_id)
)
DISTRIBUTED BY HASH(customer_id)
PARTITION BY VALUE(DATE_FORMAT(login_time, '%Y%m%d')) LIFECYCLE 30
COMMENT 'Sign-ins';
INSERT INTO logins
SELECT id, cities.name, datetime('now', -(id % 7) || ' days', -unicode(substr(cities.name, 2)) || ' minutes')
FROM customers, cities;
