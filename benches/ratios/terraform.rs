//! `resources -o json`: at ten times the size, beside tfparse, and with a large schema.

use std::env;
use std::fs;

use crate::runner::Runner;
use crate::table::{overhead_row, row};

const HIL_EVAL: &str = env!("CARGO_BIN_EXE_hil-eval");
const ROUNDS: usize = 9;

const ROOT: &str = r#"
variable "sites" { type = number }
module "site" {
  source   = "./site"
  for_each = toset([for n in range(var.sites) : "s${n}"])
  name     = each.key
}
output "nets" { value = { for name, site in module.site : name => site.net } }
"#;

/// Ten instances.
const SITE: &str = r#"
variable "name" { type = string }
resource "aws_vpc" "main" {
  cidr_block = "10.0.0.0/16"
  tags       = { Name = var.name }
}
resource "aws_subnet" "zone" {
  count      = 9
  vpc_id     = aws_vpc.main.id
  cidr_block = cidrsubnet(aws_vpc.main.cidr_block, 8, count.index)
  timeouts { create = "5m" }
}
output "net" { value = aws_vpc.main.id }
"#;

fn listing<'a>(folder: &'a str, more: &[&'a str]) -> Vec<&'a str> {
    [&[HIL_EVAL, "resources", "--module", folder, "-o", "json"], more].concat()
}

pub fn compare() {
    let runner = Runner::new();
    fs::create_dir(runner.path("site")).unwrap();
    fs::write(runner.path("main.tf"), ROOT).unwrap();
    fs::write(runner.path("site/main.tf"), SITE).unwrap();
    let times = |calls: &[&[&str]]| runner.cpu_times(ROUNDS, calls);

    let [small, large] = ["sites=100", "sites=1000"].map(|sites| listing(".", &["--var", sites]));
    let costs = times(&[&small, &large]);
    row("1,000 instances, CPU time", "Ten times as many", [costs[0], costs[1]], "ms");

    if let Ok(schema) = env::var("AWS_SCHEMA") {
        let [without, with] = [&[][..], &["--provider-schema", &schema]]
            .map(|more| listing(".", &[&["--var", "sites=1"], more].concat()));
        let costs = times(&[&without, &with, &[&runner.helper, "serde_json", &schema]]);
        overhead_row(
            "Loading the AWS schema, CPU time",
            "serde_json, only parsing",
            [costs[1] - costs[0], costs[2]],
            "ms",
        );
    }
    if let (Ok(python), Ok(folders)) = (env::var("TFPARSE_PYTHON"), env::var("TERRAFORM_EXAMPLES"))
    {
        for folder in folders.split(':') {
            let load =
                [&python, "-c", "import sys, tfparse; tfparse.load_from_path(sys.argv[1])", folder];
            let costs = times(&[&listing(folder, &[]), &load, &[&python, "-c", "import tfparse"]]);
            let name = Vec::from_iter(folder.rsplit('/').take(3).step_by(2)).join(" of ");
            row(
                &format!("{name}, CPU time"),
                "tfparse, less its start-up",
                [costs[0], costs[1] - costs[2]],
                "ms",
            );
        }
    }
}
