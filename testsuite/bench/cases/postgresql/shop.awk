# Prints the SQL of a shop's day, a statement to a line: a load, short transactions, then reports.
# Needs seed and customers.  No table outgrows ANALYZE's sample, so the plans never vary.

function below(limit) {
  seed = seed * 48271 % 2147483647
  return seed % limit
}

function scattered(limit) {
  return sprintf("(i::bigint * %d %% 1000003 %% %d)", 100000 + below(800000), limit)
}

function load() {
  print "CREATE TABLE customer (id int PRIMARY KEY, name text NOT NULL, region int," \
    " balance numeric(12, 2), details jsonb)"
  print "CREATE TABLE item (id int PRIMARY KEY, title varchar(60), price numeric(8, 2), stock int)"
  print "CREATE TABLE sale (id serial PRIMARY KEY, customer int REFERENCES customer, item int," \
    " quantity int CHECK (quantity > 0), day date)"
  print "INSERT INTO customer SELECT i, initcap(translate(" scattered(999983) "::text," \
    " '0123456789', 'aeioulmnrs')), " scattered(25) ", " scattered(90000) " / 100.0," \
    " jsonb_build_object('tier', i % 4, 'tags', jsonb_build_array(i % 7, 't' || i % 11))" \
    " FROM generate_series(0, " customers - 1 ") i"
  print "INSERT INTO item SELECT i, 'item ' || to_hex(" scattered(999983) "), " \
    scattered(20000) " / 100.0, 1000 FROM generate_series(0, " items - 1 ") i"
  print "INSERT INTO sale (customer, item, quantity, day) SELECT " scattered(customers) ", " \
    scattered(items) ", 1 + i % 9, date '2020-01-01' + " scattered(700) "::int" \
    " FROM generate_series(1, " 4 * customers ") i"
  print "CREATE INDEX ON sale (customer, day)"
  print "CREATE INDEX ON customer (name)"
  print "ANALYZE customer, item, sale"
}

function transaction(customer, item, kind) {
  kind = below(10)
  if (kind < 4) {
    print "BEGIN"
    print "UPDATE item SET stock = stock - 1 WHERE id = " item " RETURNING price"
    print "INSERT INTO sale (customer, item, quantity, day) VALUES (" customer ", " item ", " \
      1 + below(9) ", '2021-12-" 1 + below(28) "')"
    print "UPDATE customer SET balance = balance - " below(100) ".25 WHERE id = " customer
    print kind ? "COMMIT" : "ROLLBACK"
  } else if (kind < 7)
    print "SELECT name, balance, details -> 'tags' FROM customer WHERE id = " customer
  else if (kind < 9)
    print "SELECT day, title, quantity * price FROM sale JOIN item ON item.id = item" \
      " WHERE customer = " customer " ORDER BY day DESC, sale.id LIMIT 3"
  else
    print "DELETE FROM sale WHERE customer = " customer " AND quantity = " 1 + below(9)
}

function reports() {
  print "SELECT region, count(*), sum(quantity * price), avg(quantity) FROM sale" \
    " JOIN item ON item.id = item JOIN customer ON customer.id = customer" \
    " WHERE day > date '2020-01-01' + " below(300) " GROUP BY region ORDER BY region"
  print "SELECT sum(place * id) FROM (SELECT id, rank() OVER (PARTITION BY item % " 5 + below(20) \
    " ORDER BY day, quantity) place FROM sale) ranked"
  print "SELECT extract(month FROM day), count(DISTINCT customer) FROM sale" \
    " WHERE quantity > " below(6) " GROUP BY 1 ORDER BY 1"
  print "SELECT name FROM customer WHERE (name ~ '[lmn][aeiou]{2}s' OR name LIKE '%ro%'" \
    " OR details @> '{\"tier\": " below(4) "}') AND NOT EXISTS (SELECT FROM sale" \
    " WHERE customer = customer.id AND item < " below(items) ") ORDER BY name LIMIT 5"
}

BEGIN {
  items = customers / 2
  load()
  for (step = 1; step <= customers / 2; step++) {
    transaction(below(customers), below(items))
    if (step % 250 == 0)
      reports()
  }
  print "VACUUM sale"
  print "DROP TABLE sale, item, customer"
}
