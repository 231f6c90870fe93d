disks:
  - {device: sda, gb: 8, snapshot: s-1}
  - {device: sdb, gb: 100, snapshot: s-2}
  - {device: sdc, gb: 8, snapshot: s-3}
