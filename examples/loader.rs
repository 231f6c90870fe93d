//! Layered files to a struct: `cargo run --example loader`.

use hil_eval::Loader;
use serde::Deserialize;

#[derive(Deserialize)]
struct Settings {
    name: String,
    workers: u8,
    db: Database,
}

#[derive(Deserialize)]
struct Database {
    host: String,
    port: u16,
}

fn main() -> hil_eval::Result<()> {
    let Settings { name, workers, db } = Loader::new()
        .file("examples/loader/base.yaml")
        .optional_file("examples/loader/live.yaml")
        .value("var.tier", "live")
        .sensitive("db.password")
        .load()?;
    println!("{name} runs {workers} workers against {}:{}", db.host, db.port);
    Ok(())
}
