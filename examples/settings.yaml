host: shop.internal
workers: ${2 * 2}
