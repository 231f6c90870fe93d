defaults:
  cpu: 1
  disk: {gb: 8, kind: ssd}
worker: ${defaults}
log: {level: info}
