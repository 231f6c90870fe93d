replicas: 2
domain: shop.example.com
size: '${var.env == "prod" ? replcias * 3 : replicas}'
url: 'https://${var.env == "prod" ? domain : lower(var.env, "x")}/'
