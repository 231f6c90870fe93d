kind: Service
name: $<var.app>-$<lower(kind)>
---
kind: Job
name: $<var.app>-$<lower(kind)>
