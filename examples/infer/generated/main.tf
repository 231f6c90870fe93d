resource "aws_vpc" "main" {
  cidr_block = "10.0.0.0/16"
  tags       = { Team = "shop" }
}

resource "aws_subnet" "a" {
  vpc_id     = "vpc-0a1b" # imported
  cidr_block = "10.0.1.0/24"
  tags       = { Team = "shop" }
}
