//! Compiles the grammar into `OUT_DIR`, twice: as tables, and for templates as recursive functions.

use std::fs;
use std::path::PathBuf;

const GRAMMAR: &str = "grammar/language.lalrpop";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let out_dir = PathBuf::from(std::env::var("OUT_DIR")?);
    lalrpop::Configuration::new()
        .emit_rerun_directives(true)
        .set_out_dir(&out_dir)
        .process_dir("grammar")?;

    // lalrpop takes the kind of parser, and its entry points, from the grammar's text alone.
    let ascent = fs::read_to_string(GRAMMAR)?
        .replace("\ngrammar<", "\n#[recursive_ascent]\ngrammar<")
        .replace("\npub Expression:", "\nExpression:");
    let file = out_dir.join("ascent.lalrpop");
    fs::write(&file, ascent)?;
    lalrpop::Configuration::new().set_features([]).process_file(file)
}
