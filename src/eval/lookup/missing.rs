//! Wording the error for a reference that nothing answers.

use std::sync::Arc;

use super::{Keys, Miss};
use crate::error::{Error, ErrorKind, suggest};
use crate::eval::Evaluator;
use crate::value::{Path, PathStep, Text};

const VARIABLE_HINT: &str =
    "give it with `--var NAME=TEXT` or `--var-file FILE`, or put it off with `--unknown`";

impl Evaluator<'_> {
    /// A name that is missing from the dotted start of a reference is undefined. Any other failure
    /// stands as it is.
    #[cold]
    pub(super) fn not_found(
        &self,
        miss: Miss,
        names: Option<Arc<[Text]>>,
        keys: &Keys<'_>,
    ) -> Error {
        let is_dotted = keys.indexes.iter().take(miss.matched + 1).all(Option::is_none);
        let span = keys.spans.get(miss.matched).copied().unwrap_or_default();
        let missing = keys.path.get(miss.matched).cloned().unwrap_or(PathStep::Wildcard);
        let undefined = || {
            let written: Path = keys
                .path
                .iter()
                .zip(&keys.indexes)
                .take_while(|(_, index)| index.is_none())
                .map(|(step, _)| step.clone())
                .collect();
            let last = keys.spans.get(written.len().saturating_sub(1)).copied().unwrap_or(span);
            (ErrorKind::Undefined(written.to_string().into()), keys.span().to(last))
        };
        let error = match miss.error {
            Some(error)
                if !is_dotted || !matches!(error.kind(), ErrorKind::NoSuchMember { .. }) =>
            {
                return error;
            }
            Some(error) => error.edit(|diagnostic| {
                let (kind, span) = undefined();
                (diagnostic.kind, diagnostic.span, diagnostic.detail) = (kind, Some(span), None);
            }),
            None if is_dotted => Error::new(undefined().0).at(undefined().1),
            None => Error::new(ErrorKind::NoSuchMember {
                container: "the value",
                member: "key or index",
            })
            .with_detail(Path::from_iter([missing]))
            .at(span),
        };
        self.with_likely_fix(error, miss.matched, names, &keys.path)
    }

    /// Only the first `matched` steps of `path` exist, and the resolver has `names` there.
    fn with_likely_fix(
        &self,
        error: Error,
        matched: usize,
        names: Option<Arc<[Text]>>,
        path: &Path,
    ) -> Error {
        let roots = match (matched, self.only_variables) {
            (0, Some(variables)) => Some(variables.clone()),
            (0, None) => self.scope.whole().as_mapping().cloned(),
            _ => None,
        };
        let sees_scope = self.only_variables.is_none();
        let supplier = self.scope.host().supplier.clone().filter(|_| sees_scope);
        let is_variable = sees_scope && matched <= 1 && path.first() == Some(&"var".into());
        let (earlier, path) = (error.diagnostics().first().cloned(), path.clone());
        error.with_deferred_help(move || {
            let name = path.get(matched)?.key()?;
            let roots = roots.iter().flat_map(|roots| roots.iter().map(|(name, _)| name));
            let candidates = roots.chain(names.iter().flat_map(|names| names.iter()));
            let supplied = supplier.as_ref().and_then(|supplier| supplier.suggest(&path));
            supplied
                .or_else(|| earlier.as_ref()?.help())
                .or_else(|| suggest(&name, candidates.map(Text::as_str)))
                .or_else(|| shell_hint(&name).filter(|_| matched == 0))
                .or_else(|| is_variable.then(|| VARIABLE_HINT.into()))
        })
    }
}

/// `${HOME}` is likely meant for a shell.
fn shell_hint(name: &str) -> Option<String> {
    name.chars().all(|character| character.is_ascii_uppercase() || character == '_').then(|| {
        format!(
            "for an environment variable, write `env.{name}`; to leave `${{{name}}}` as text, \
             write `$${{{name}}}` or use `--delimiters angle`"
        )
    })
}
