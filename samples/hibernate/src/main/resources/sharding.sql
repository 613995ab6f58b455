-- A customer's purchases and payments lie on that customer's shard.
ALTER TABLE customer DISTRIBUTED BY HASH(id);
ALTER TABLE payment DISTRIBUTED BY HASH(customer_id);
ALTER TABLE purchase DISTRIBUTED BY HASH(customer_id)
  PARTITION BY VALUE(DATE_FORMAT(placed, '%Y%m%d'));

-- Small tables that many queries join.
ALTER TABLE product DISTRIBUTED BY BROADCAST;
ALTER TABLE tag DISTRIBUTED BY BROADCAST;
ALTER TABLE product_tag DISTRIBUTED BY BROADCAST;
