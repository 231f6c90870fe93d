name: web-$<var.env>
url: https://$<lb.address>/
snapshot: '$<[for d in toset(ami.devices) : d.snapshot_id if d.name == "/dev/xvdb"][0]>'
