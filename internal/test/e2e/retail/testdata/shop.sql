-- Ann has a gift card with $5.00 and one with $50.00. Each of her orders holds two mugs at $10.00.
INSERT INTO users VALUES
  ('ann_lee_1', 'Ann', 'Lee', 'ann@example.com', '1 Main St', '', 'Austin', 'TX', 'USA', '78701'),
  ('bob_roy_2', 'Bob', 'Roy', 'bob@example.com', '2 High St', '', 'Denver', 'CO', 'USA', '80202');
INSERT INTO payment_methods VALUES
  ('credit_card_1', 'ann_lee_1', 'credit_card', NULL), ('paypal_1', 'ann_lee_1', 'paypal', NULL),
  ('gift_card_5', 'ann_lee_1', 'gift_card', 500), ('gift_card_50', 'ann_lee_1', 'gift_card', 5000),
  ('gift_card_2', 'bob_roy_2', 'gift_card', 90000);
INSERT INTO products VALUES ('mug', 'Mug'), ('lamp', 'Lamp');
INSERT INTO variants VALUES
  ('1000000001', 'mug', 'color: white', 1000, 1), ('1000000002', 'mug', 'color: blue', 1500, 1),
  ('1000000003', 'mug', 'color: gold', 1501, 1), ('1000000004', 'mug', 'color: red', 1000, 0),
  ('1000000005', 'mug', 'color: grey', 800, 1), ('2000000001', 'lamp', 'size: small', 1000, 1);
INSERT INTO orders
  SELECT column1, 'ann_lee_1', column2, '1 Main St', '', 'Austin', 'TX', 'USA', '78701', NULL
  FROM (VALUES ('#W0000001', 'pending'), ('#W0000002', 'delivered'), ('#W0000003', 'processed'), ('#W0000004', 'cancelled'),
    ('#W0000005', 'pending (item modified)'), ('#W0000006', 'return requested'), ('#W0000007', 'exchange requested'));
INSERT INTO order_items SELECT id, column1, '1000000001', 1000, NULL, NULL FROM orders, (VALUES (1), (2));
INSERT INTO payments SELECT id, 'credit_card_1', 2000 FROM orders;
