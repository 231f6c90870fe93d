name: shop-${var.env}
db:
  host: ${name}.internal
  pool: 2
