name: shop-$<var.env>
host: '$<var.edge ? cdn.domain : lb.dns_name>'
url: https://$<host>:$<cert.port>/$<name>
replicas: $<max(lb.zones * (var.per_zone + 1), 2)>
dsn: $<var.user>:$<var.password>@db
