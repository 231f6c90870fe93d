//! `--set`, `--set-string` and `--unset`, which apply in the order given.

use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches};
use hil_eval::{Error, ErrorKind, Path, ProjectBuilder, Result};

pub const HEADING: &str = "Layers";

#[derive(Clone, Copy)]
enum Flag {
    Set,
    SetString,
    Unset,
}

impl Flag {
    const ALL: [Self; 3] = [Self::Set, Self::SetString, Self::Unset];

    /// Its name, what it takes, and its help.
    fn words(self) -> [&'static str; 3] {
        match self {
            Self::Set => [
                "set",
                "PATH=VALUE",
                "Override a key; over anything but a string, numbers, bools, null, [...] and {...} keep their type",
            ],
            Self::SetString => ["set-string", "PATH=TEXT", "Override a key with text"],
            Self::Unset => ["unset", "PATH", "Remove a key"],
        }
    }
}

#[derive(Clone, Default)]
pub struct Overrides(Vec<(Flag, String)>);

impl Overrides {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn add_to(&self, builder: ProjectBuilder) -> Result<ProjectBuilder> {
        self.0.iter().try_fold(builder, |builder, (flag, argument)| {
            let [name, takes, _] = flag.words();
            // The argument may be a secret, so a mistake does not repeat it.
            let (written, path, text) = match flag {
                Flag::Unset => (
                    argument.as_str(),
                    argument.parse().map_err(|error| usage(format!("--unset: {error}")))?,
                    "",
                ),
                _ => assignment(argument).ok_or_else(|| {
                    usage(format!(
                        "--{name} takes {takes}, with a path such as `db.port` or `apps[0].name`"
                    ))
                })?,
            };
            let source = format!("--{name} {written}");
            Ok(match flag {
                Flag::Set => builder.set_parsed(&source, path, text),
                Flag::SetString => builder.set(&source, path, text),
                Flag::Unset => builder.unset(&source, path),
            })
        })
    }
}

fn usage(message: String) -> Error {
    ErrorKind::Usage(message.into()).into()
}

/// Splits at the first `=` that ends a path, since a quoted key may hold one too.
pub fn assignment(argument: &str) -> Option<(&str, Path, &str)> {
    const SIGNS_MAX: usize = 16;
    argument.match_indices('=').take(SIGNS_MAX).find_map(|(at, _)| {
        let (written, text) = (argument.get(..at)?, argument.get(at + 1..)?);
        Some((written, written.parse().ok()?, text))
    })
}

impl Args for Overrides {
    fn augment_args(command: Command) -> Command {
        command.args(Flag::ALL.map(Flag::words).map(|[name, takes, help]| {
            let arg = Arg::new(name).long(name).value_name(takes).help(help);
            arg.action(ArgAction::Append).global(true).help_heading(HEADING)
        }))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for Overrides {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut all = Vec::new();
        for flag in Flag::ALL {
            let [name, ..] = flag.words();
            let arguments = matches.get_many::<String>(name).into_iter().flatten();
            all.extend(
                matches
                    .indices_of(name)
                    .into_iter()
                    .flatten()
                    .zip(arguments.map(|it| (flag, it.clone()))),
            );
        }
        all.sort_by_key(|(position, _)| *position);
        Ok(Self(all.into_iter().map(|(_, given)| given).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|given| self.0.extend(given.0))
    }
}
