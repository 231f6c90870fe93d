resources:
- type: vpc
  name: main
  id: vpc-1
  inputs: {cidr: 10.0.0.0/16}
  outputs: {zone: eu-1}
- type: subnet
  name: a
  id: subnet-1
  inputs: {vpc: vpc-1}
  outputs: {vpc: vpc-1, zone: eu-1, gateway: 10.0.1.1}
- type: server
  name: web
  id: i-1
  inputs: {vpc: vpc-1, routes: [10.0.1.1], zone: eu-1, boot: "cd ${HOME}"}
