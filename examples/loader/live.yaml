workers: $<workers * 4>
db:
  host: ro.$<db.host>
