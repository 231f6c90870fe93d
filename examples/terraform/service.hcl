base = 8000

service "web" {
  port = base + 1
  check { path = "/live" }
  check { path = "/ready" }
}
