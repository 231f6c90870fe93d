//! `check --module`: beside `render`, beside `tofu validate`, and at ten times the size.

use std::env;
use std::fs;
use std::process::Command;

use crate::runner::Runner;
use crate::table::{overhead_row, row};

const HIL_EVAL: &str = env!("CARGO_BIN_EXE_hil-eval");
const ROUNDS: usize = 15;

/// Needs no provider, so that `tofu validate` takes it with nothing installed.
const PART: &str = r#"
variable "pools_N" {
  type    = map(object({ size = number, zones = list(string), spot = optional(bool, false) }))
  default = { web = { size = 2, zones = ["a", "b"] } }
}
locals {
  names_N = [for name, pool in var.pools_N : "${lower(name)}-${pool.spot ? "spot" : "fixed"}" if pool.size > 0]
}
resource "terraform_data" "pool_N" {
  for_each = var.pools_N
  input    = merge({ name = each.key }, { zone = try(each.value.zones[0], null), all = local.names_N })
}
output "ids_N" { value = { for name, pool in terraform_data.pool_N : name => pool.id } }
"#;

pub fn compare() {
    let runner = Runner::new();
    for (folder, parts) in [("small", 100), ("large", 1000)] {
        fs::create_dir(runner.path(folder)).unwrap();
        let text =
            String::from_iter((0..parts).map(|number| PART.replace("_N", &format!("_{number}"))));
        fs::write(runner.path(&format!("{folder}/main.tf")), text).unwrap();
    }
    let check = |folder| [HIL_EVAL, "check", "--module", folder];
    let costs = runner.cpu_times(ROUNDS, &[&check("small"), &check("large")]);
    row("`check` of 400 blocks, CPU time", "Ten times as many", [costs[0], costs[1]], "ms");
    if Command::new("tofu").arg("version").output().is_ok() {
        let costs =
            runner.cpu_times(ROUNDS, &[&check("small"), &["tofu", "-chdir=small", "validate"]]);
        row("`check` of 400 blocks, CPU time", "`tofu validate`", [costs[0], costs[1]], "ms");
    }
    let public = env::var("TERRAFORM_MODULES").unwrap_or_default();
    for folder in ["small"].into_iter().chain(public.split(':').filter(|it| !it.is_empty())) {
        let costs =
            runner.cpu_times(ROUNDS, &[&check(folder), &[HIL_EVAL, "render", "--module", folder]]);
        let name =
            if folder == "small" { "400 blocks" } else { folder.rsplit('/').next().unwrap() };
        overhead_row(
            &format!("`check` of {name}, CPU time"),
            "`render`",
            [costs[0], costs[1]],
            "ms",
        );
    }
}
