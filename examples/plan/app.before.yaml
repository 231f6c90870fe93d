name: web-prod
hosts: [db.internal]
db:
  url: pg://app:hunter2@db
  pool: 10
