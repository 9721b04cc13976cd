UPDATE shop_a.orders SET state = 'paid' WHERE id = 1;
DELETE FROM customers WHERE id = 2;
