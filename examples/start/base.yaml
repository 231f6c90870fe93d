name: shop-${var.env}
workers: 2
url: https://${name}.example.com
