//! The variables of `--env-file`, and the overrides that a prefix picks from the environment.

use std::collections::HashMap;
use std::sync::Arc;

use super::input::Input;
use crate::config::{Change, Override, RawConfig};
use crate::document::Document;
use crate::error::{Diagnostic, Error, ErrorKind, Result};
use crate::eval::{Environment, Scope};
use crate::format::Format;
use crate::options::Options;
use crate::source::{Location, Source, SourceKind, Span};
use crate::value::{Path, PathStep, Text, Type, Value};

/// What an override counts against the byte limit.
const OVERRIDE_BYTES: u64 = 1024;

/// What the dotenv files of a project come to.
#[derive(Default)]
pub(super) struct EnvFiles {
    variables: Arc<HashMap<Text, Value>>,
    pub warnings: Vec<Diagnostic>,
}

impl EnvFiles {
    /// Fills in each file in turn, with the variables of the earlier ones and those that `scope` allows.
    pub fn read(inputs: &[Input], scope: &Scope, options: &Options) -> Result<Self> {
        let (mut scope, mut own) = (scope.clone(), options.for_plain_files());
        scope.host_mut().environment = scope.host().environment.or_empty();
        for pattern in options.secrets() {
            if scope.host_mut().mark_variables(pattern) {
                own = own.sensitive(pattern.get(1..).unwrap_or_default().into());
            }
        }
        let (mut merged, mut warnings) = (Value::object(Vec::<(Text, Value)>::new()), Vec::new());
        for input in inputs.iter().filter(|input| !input.is_absent()) {
            let fill_in = || {
                let mut file =
                    input.clone().format(Format::Env).read(&own).and_then(Document::only)?;
                // Any of its lines may hold a password.
                file.sources_mut().holds_secrets = true;
                RawConfig::from_documents(
                    [Document::from(merged.clone()).into_literal("an earlier file"), file],
                    &own,
                )?
                .interpolate(&scope)
            };
            let done = fill_in()
                .and_then(|done| {
                    if scope.host().is_checking {
                        Ok(done)
                    } else {
                        done.require_known().map(|()| done)
                    }
                })
                .map_err(Error::without_excerpts)?;
            merged = done.config().view().to_value();
            warnings.extend(done.warnings);
        }
        let entries = merged.exposed().as_mapping().into_iter().flat_map(|entries| entries.iter());
        let as_text = |(name, value): &(Text, Value)| {
            let text = value
                .convert(&Type::String)
                .map_err(|error| Error::new(error).under_key(&Path::from_iter([name.clone()])))?;
            Ok((name.clone(), text))
        };
        Ok(Self { variables: Arc::new(entries.map(as_text).collect::<Result<_>>()?), warnings })
    }

    /// These variables, under those of `open`.
    pub fn under(&self, open: Environment) -> Environment {
        Environment::OverFiles(open.into(), self.variables.clone())
    }

    /// An override for each variable that starts with `prefix`. Those of the process need no permission.
    pub fn overrides(
        &self,
        prefix: &str,
        scope: &Scope,
        options: &Options,
    ) -> Result<Vec<Override>> {
        if prefix.is_empty() {
            return Err(ErrorKind::Usage(
                "an empty prefix would make every variable an override".into(),
            )
            .into());
        }
        let mut host = scope.host().clone();
        let own =
            if host.environment.is_allowed() { host.environment } else { Environment::Process };
        host.environment = self.under(own);
        options.secrets().for_each(|pattern| _ = host.mark_variables(pattern));
        let names = host.environment.names_with(prefix);
        options.limits.check_parts(names.len(), OVERRIDE_BYTES).map_err(|limit| {
            Error::new(limit).with_detail(format_args!("the variables that start with {prefix}"))
        })?;
        let mut names =
            Vec::from_iter(names.into_iter().map(|name| (path_of(&name, prefix), name)));
        // A map comes before its keys, and item 9 before item 10.
        names.sort();
        names.dedup();
        Error::gather(names.into_iter().map(|(path, name)| {
            let source = Source::named(&name, SourceKind::Variable);
            let text = match path.contains(&"".into()) {
                true => Err(Error::invalid("this variable names no key")
                    .with_help("write `__` between the parts of a path, and none at its ends")),
                false => host.variable(&name).and_then(|text| {
                    text.ok_or_else(|| Error::invalid("this variable's name is not UTF-8"))
                }),
            };
            let location = || Location::new(&source, Span::new(0, name.len()));
            let text = text.map_err(|error| error.located(Some(location())).without_excerpts())?;
            Ok(Override { source, path, change: Change::Text(text) })
        }))
    }
}

/// `APP_STORES__1__PORT` is `stores[1].port`.
fn path_of(name: &str, prefix: &str) -> Path {
    let step = |part: &str| match part.parse::<usize>() {
        Ok(index) if index.to_string() == part => PathStep::Index(index),
        _ => part.to_lowercase().as_str().into(),
    };
    name.strip_prefix(prefix).unwrap_or(name).split("__").map(step).collect()
}
