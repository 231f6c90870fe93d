# Comments are not copied to the output.
defaults: &defaults
  replicas: 2
  mode: 0644
web:
  <<: *defaults
  replicas: $<defaults.replicas * 2>
  version: 1.10
  country: '$<upper("no")>'
  start: |
    echo "starting $<web.replicas> replicas"
    exec server
