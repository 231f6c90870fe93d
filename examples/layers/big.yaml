worker:
  disk:
    gb: ${worker.disk.gb * 2}
