containers:
  - name: app
    memory: 2Gi
