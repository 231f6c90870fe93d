workers: ${workers * 4}
