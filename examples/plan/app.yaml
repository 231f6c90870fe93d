name: web-$<var.env>
hosts: [db.internal, $<lb.address>]
db:
  url: pg://app:$<var.password>@db
  pool: 20
