services:
  web:
    ports: !append ["443:443"]
    environment: !reset
