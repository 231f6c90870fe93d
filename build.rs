//! Compiles the grammar into `OUT_DIR`.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let out_dir = std::env::var("OUT_DIR")?;
    lalrpop::Configuration::new()
        .emit_rerun_directives(true)
        .set_out_dir(out_dir)
        .process_dir("grammar")
}
