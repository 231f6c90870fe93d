//! The `jq` that scripts call: jaq, with the flags that they use. Nothing need be installed for it.

use std::error::Error;
use std::fs;
use std::io::{self, Write};

use jaq_core::load::{Arena, File, Loader};
use jaq_core::{Compiler, Ctx, Vars, data, unwrap_valr};
use jaq_json::write::{Pp, write};
use jaq_json::{Val, read};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

pub fn run(mut arguments: impl Iterator<Item = String>) -> Result<()> {
    let (mut flags, mut operands) = (String::new(), Vec::new());
    let (mut names, mut slurped) = (Vec::new(), Vec::new());
    while let Some(argument) = arguments.next() {
        if argument == "--slurpfile" {
            let (name, file) = arguments.next().zip(arguments.next()).ok_or("needs NAME FILE")?;
            names.push(format!("${name}"));
            slurped.push(Val::from_iter(values(&fs::read(file)?)?));
        } else if let Some(letters) = argument.strip_prefix('-') {
            flags += letters;
        } else {
            operands.push(argument);
        }
    }
    if let Some(flag) = flags.chars().find(|flag| !"cnrsS".contains(*flag)) {
        return Err(format!("the tests' jq has no `-{flag}`").into());
    }
    let (code, files) = operands.split_first().ok_or("needs a filter")?;

    let arena = Arena::default();
    let modules = Loader::new(jaq_core::defs().chain(jaq_std::defs()).chain(jaq_json::defs()))
        .load(&arena, File { code: code.as_str(), path: () })
        .map_err(|errors| format!("{errors:?}"))?;
    let filter = Compiler::default()
        .with_funs(jaq_core::funs().chain(jaq_std::funs()).chain(jaq_json::funs()))
        .with_global_vars(names.iter().map(String::as_str))
        .compile(modules)
        .map_err(|errors| format!("{errors:?}"))?;

    let mut inputs = if flags.contains('n') { vec![Val::Null] } else { inputs(files)? };
    if flags.contains('s') {
        inputs = vec![Val::from_iter(inputs)];
    }
    let is_pretty = !flags.contains('c');
    let style = Pp {
        indent: is_pretty.then(|| "  ".into()),
        sep_space: is_pretty,
        sort_keys: flags.contains('S'),
        ..Pp::default()
    };
    let mut out = io::stdout().lock();
    for input in inputs {
        let context = Ctx::<data::JustLut<Val>>::new(&filter.lut, Vars::new(slurped.clone()));
        for result in filter.id.run((context, input)).map(unwrap_valr) {
            match result.map_err(|error| error.to_string())? {
                Val::TStr(text) if flags.contains('r') => out.write_all(&text)?,
                value => write(&mut out, &style, 0, &value)?,
            }
            writeln!(out)?;
        }
    }
    Ok(())
}

fn inputs(files: &[String]) -> Result<Vec<Val>> {
    if files.is_empty() {
        return values(io::read_to_string(io::stdin())?.as_bytes());
    }
    let each: Result<Vec<_>> = files.iter().map(|file| values(&fs::read(file)?)).collect();
    Ok(each?.concat())
}

fn values(json: &[u8]) -> Result<Vec<Val>> {
    // jaq reads more than JSON, which would let bad output pass.
    for value in serde_json::Deserializer::from_slice(json).into_iter::<serde::de::IgnoredAny>() {
        value?;
    }
    read::parse_many(json).map(|value| Ok(value.map_err(|error| error.to_string())?)).collect()
}
