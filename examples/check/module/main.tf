variable "db" {
  type = object({ host = string, port = number })
}

variable "spare" {}

output "url" {
  value = "${var.db.hots}:${var.db.port}"
}
