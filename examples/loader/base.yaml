name: shop-$<var.tier>
workers: 2
db:
  host: db.internal
  port: 5432
  password: example-password
  url: postgres://app:$<db.password>@$<db.host>:$<db.port>/$<name>
