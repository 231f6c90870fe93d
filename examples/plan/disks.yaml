disks:
  - {device: sdc, gb: 8, snapshot: s-3}
  - {device: sdb, gb: 200, snapshot: s-9}
  - {device: sda, gb: 8, snapshot: s-1}
