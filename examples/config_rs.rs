//! Expressions in config-rs: `APP_PORT=9000 cargo run --example config_rs --features config-rs`.

use config::{Config, Environment};
use hil_eval::adapters::interpolate_config;
use hil_eval::{Options, Scope};
use serde::Deserialize;

#[derive(Deserialize)]
struct Settings {
    url: String,
    admin_port: u16,
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let layers = Config::builder()
        .set_default("port", 8080)?
        .set_default("admin_port", "$<port + 1>")?
        .set_default("url", "http://$<var.host>:$<port>")?
        .add_source(Environment::with_prefix("APP"))
        .build()?;

    let mut scope = Scope::new();
    scope.insert("var.host", "shop.example")?;
    let filled = interpolate_config(&layers, &scope, &Options::new())?;
    let settings: Settings = filled.try_deserialize()?;
    println!("{}, with the admin page on port {}", settings.url, settings.admin_port);
    Ok(())
}
