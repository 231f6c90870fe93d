//! Wording the error for a reference that nothing answers.

use std::sync::Arc;

use super::keys::Keys;
use crate::code::levels_up;
use crate::error::{Advice, Error, ErrorKind, Hint, suggest};
use crate::eval::evaluator::Evaluator;
use crate::eval::scope::Scope;
use crate::source::Span;
use crate::value::{Path, PathStep, Text};

/// How far a resolver got, and why no further.
#[derive(Default)]
pub(super) struct Miss {
    pub matched: usize,
    pub error: Option<Error>,
    /// The keys where it stopped, to suggest one.
    pub names: Option<Arc<[Text]>>,
}

impl Miss {
    pub fn keep_further(&mut self, other: Miss) {
        if other.matched > self.matched {
            *self = other;
        } else if other.matched == self.matched {
            self.error = self.error.take().or(other.error);
            self.names = match (self.names.take(), other.names) {
                (Some(own), Some(others)) if own.len() < others.len() => Some(others),
                (own, others) => own.or(others),
            };
        }
    }

    /// Whether the environment is to be asked for the `env.NAME` that was missed. Without
    /// permission, a key that the user's own map `env` lacks is no attempt on it.
    pub fn leaves_room_for_variable(&self, scope: &Scope) -> bool {
        let is_own_map =
            self.matched == 1 && self.error.as_ref().is_none_or(Error::is_missing_member);
        self.matched < 2 && (!is_own_map || scope.host().environment.is_allowed())
    }
}

/// The dotted start of a reference.
fn dotted(keys: &Keys<'_>) -> (Path, Span) {
    let length = keys.indexes.iter().take_while(|index| index.is_none()).count();
    let last = keys.spans.get(length.saturating_sub(1)).copied().unwrap_or_default();
    (keys.path.iter().take(length).cloned().collect(), keys.span().to(last))
}

impl Evaluator<'_> {
    #[cold]
    pub(super) fn reads_itself(&self, cycle: Error, keys: &Keys<'_>) -> Error {
        let (path, _) = dotted(keys);
        let error = cycle.at(keys.span());
        if path.first() == Some(&"self".into()) {
            return error;
        }
        error.with_detail(format_args!(
            "this key reads itself, as `{path}` is not defined anywhere else"
        ))
    }

    /// A name that is missing from the dotted start of a reference is undefined. Any other failure
    /// stands as it is.
    #[cold]
    pub(super) fn not_found(&self, miss: Miss, keys: &Keys<'_>) -> Error {
        let Miss { matched, error, names } = miss;
        if self.is_quiet.get() {
            return error.unwrap_or_else(Error::unworded);
        }
        let (written, span) = dotted(keys);
        let is_dotted = matched < written.len();
        let name = match written.split_first() {
            Some((PathStep::Key(dots), rest)) if levels_up(dots) > 0 => {
                format!("{dots}{}", Path::from(rest))
            }
            _ => written.to_string(),
        };
        let undefined = ErrorKind::Undefined(name.into());
        let error = match error {
            Some(error)
                if !is_dotted || !matches!(error.kind(), ErrorKind::NoSuchMember { .. }) =>
            {
                return error;
            }
            Some(error) => error.edit(|diagnostic| {
                (diagnostic.kind, diagnostic.span, diagnostic.detail) =
                    (undefined.clone(), Some(span), None);
            }),
            None if is_dotted => Error::new(undefined).at(span),
            None => Error::new(ErrorKind::NoSuchMember {
                container: "the value",
                member: "key or index",
            })
            .with_detail(Path::from_iter(keys.path.get(matched).cloned()))
            .at(keys.spans.get(matched).copied().unwrap_or(span)),
        };
        let root = keys.path.first().and_then(PathStep::key).unwrap_or_default();
        let names_scope_root = self.only_variables.is_none() && self.scope.is_root(&root);
        let error =
            error.edit(|diagnostic| diagnostic.exposure.names_scope_root = names_scope_root);
        self.with_likely_fix(error, matched, names, &keys.path)
    }

    /// Only the first `matched` steps of `path` exist, and a resolver has `names` there.
    fn with_likely_fix(
        &self,
        error: Error,
        matched: usize,
        names: Option<Arc<[Text]>>,
        path: &Path,
    ) -> Error {
        let sees_scope = self.only_variables.is_none();
        let roots = match (matched, self.only_variables) {
            (0, Some(variables)) => Some(variables.clone()),
            (0, None) => self.scope.whole().as_mapping().cloned(),
            _ => None,
        };
        let other_roots = match sees_scope && matched == 0 {
            true => [self.scope.module_roots().cloned(), self.document.and_then(|it| it.roots())],
            false => [None, None],
        };
        let is_variable = sees_scope && matched <= 1 && path.first() == Some(&"var".into());
        let (earlier, path) = (error.diagnostics().first().cloned(), path.clone());
        error.with_deferred_advice(move || {
            let name = path.get(matched)?.key()?;
            let roots = roots.iter().flat_map(|roots| roots.iter().map(|(name, _)| name));
            let others =
                other_roots.iter().chain([&names]).flatten().flat_map(|names| names.iter());
            (earlier.as_ref().and_then(|earlier| earlier.advice()))
                .or_else(|| suggest(&name, roots.chain(others).map(Text::as_str)).map(Advice::text))
                .or_else(|| shell_advice(&name).filter(|_| matched == 0))
                .or_else(|| is_variable.then(|| Advice::hint(Hint::GiveVariable)))
        })
    }
}

/// `${HOME}` is likely meant for a shell.
fn shell_advice(name: &str) -> Option<Advice> {
    name.chars().all(|character| character.is_ascii_uppercase() || character == '_').then(|| {
        let text = format!(
            "for an environment variable, write `env.{name}`; to leave `${{{name}}}` as text, \
             write `$${{{name}}}`"
        );
        Advice::text(text).and(Hint::AngleDelimiters)
    })
}
