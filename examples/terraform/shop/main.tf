variable "env" {
  default = "dev"
}

variable "zones" {
  type    = list(string)
  default = ["a", "b"]
}

module "label" {
  source = "./label"
  parts  = ["shop", var.env]
}

resource "aws_vpc" "main" {
  cidr_block = "10.0.0.0/16"
  tags       = { Name = module.label.name }
}

resource "aws_subnet" "zone" {
  count      = length(var.zones)
  vpc_id     = aws_vpc.main.id
  cidr_block = cidrsubnet(aws_vpc.main.cidr_block, 8, count.index)
}

output "ranges" {
  value = aws_subnet.zone[*].cidr_block
}
