//! Writing references into the user's own `.tf` file, in place of the literals that they explain.

use std::collections::HashMap;

use super::guess::{Guess, components, for_each_string, guesses};
use super::holders::Holders;
use super::read;
use crate::document::Document;
use crate::error::{Error, ErrorKind, Result};
use crate::eval::Scope;
use crate::formats::decode::{self, BOM};
use crate::formats::layout::Editor;
use crate::options::Options;
use crate::terraform::{Literal, Module};
use crate::value::{Path, Text};

/// The text of the Terraform `file`, with a reference in place of each literal that `state` explains.
/// Every other byte stays.
///
/// The file's folder is taken as the state's root module. A literal stays unless the reference has the
/// same value there, and makes no cycle.
///
/// ```
/// use hil_eval::{Document, Options};
///
/// let state = Document::from_file("examples/infer/generated/terraform.tfstate")?;
/// let text = hil_eval::infer::rewrite(&state, "examples/infer/generated/main.tf", &Options::new())?;
/// assert!(text.contains("vpc_id     = aws_vpc.main.id"));
/// # Ok::<(), hil_eval::Error>(())
/// ```
pub fn rewrite(
    state: &Document,
    file: impl AsRef<std::path::Path>,
    options: &Options,
) -> Result<String> {
    let (file, name) = (file.as_ref(), file.as_ref().display().to_string());
    if !file.extension().is_some_and(|it| it == "tf" || it == "tofu") {
        return Err(ErrorKind::Usage(
            format!("only a .tf or .tofu file can be rewritten, and {name} is neither").into(),
        )
        .into());
    }
    let input = std::fs::File::open(file).map_err(|error| decode::unreadable(&name, &error))?;
    let (text, has_bom) = decode::read_text(input, &name, 0, &options.limits)?;
    let mut module =
        Module::open_with(file.parent().filter(|it| *it != "").unwrap_or(".".as_ref()), options)
            // The file's literals are the state's values, its secrets among them.
            .map_err(crate::error::Error::without_excerpts)?;
    module.set_state(state)?;
    let mut scope = Scope::new();
    scope.set_limits(options.limits);
    let targets = targets(state, &scope)?;

    let literals = module.literals_in(file.file_name().unwrap_or_default());
    let literals = literals.ok_or_else(|| {
        Error::format(format!("Terraform does not read {name} as part of its module"))
    })?;
    let wanted = literals.into_iter().filter_map(|literal| {
        let Literal { block, argument, last_key, text, .. } = &literal;
        let target = targets
            .get(&[block.to_string().into(), argument.clone(), last_key.clone(), text.clone()])?
            .as_ref()?;
        Some((module.reference_to(target)?, literal))
    });
    let mut wanted = Vec::from_iter(wanted);
    let mut values =
        module.values_of(wanted.iter().map(|((reference, _), _)| reference), &scope)?.into_iter();
    // A secret would make the argument sensitive, which a plan shows as a change.
    wanted.retain(|(_, literal)| {
        values.next().flatten().is_some_and(|value| value.as_str() == Some(&literal.text))
    });

    let (count, mut edges) = module.dependencies();
    edges.extend(wanted.iter().map(|((_, target), literal)| (literal.position, *target)));
    let components = components(count, edges.into_iter());
    let mut editor = Editor::new(&text);
    for ((reference, target), literal) in wanted {
        if components[literal.position] != components[target] {
            editor.replace(literal.span.range(), &reference.to_string());
        }
    }
    Ok(editor.finish(&String::from_iter(has_bom.then_some(BOM))))
}

/// What each string refers to, by its block, its argument, its last key and its text. `None` unless
/// all instances of the block agree.
fn targets(state: &Document, scope: &Scope) -> Result<HashMap<[Text; 4], Option<Path>>> {
    let budget = scope.budget(state.sources().end());
    let inventory = read::inventory(state, &budget)?;
    let holders = Holders::new(&inventory);
    let (mut guesses, mut targets) =
        (guesses(&inventory, &holders, &budget)?.into_iter(), HashMap::new());
    for resource in &inventory.resources {
        for_each_string(resource.inputs.view(), &mut |string| {
            // A cycle in the state may pass through attributes that the file does not write.
            let target = match guesses.next() {
                Some(Guess::Found(holding) | Guess::OnCycle(holding)) => {
                    Some(holders.route(holding)).filter(|it| !it.has_secret_key).map(|it| it.path)
                }
                _ => None,
            };
            let key = [
                resource.group.clone(),
                string.input.into(),
                string.last_key.into(),
                string.text.into(),
            ];
            targets
                .entry(key)
                .or_insert_with(|| target.clone())
                .take_if(|known| Some(&*known) != target.as_ref());
            Ok(())
        })?;
    }
    Ok(targets)
}
