//! The flags that every call takes.

use std::ffi::OsString;
use std::path::{Path as FilePath, PathBuf};

use clap::{Args, Command, ValueEnum};
use hil_eval::{Delimiters, Format, Limits, Options, Path};

use crate::overrides::{HEADING as LAYERS, Overrides};

const SCOPE: &str = "Scope";
const TERRAFORM: &str = "Terraform";
const INPUT: &str = "Input";
const LIMITS: &str = "Limits";

#[derive(Args, Clone)]
pub struct ScopeFlags {
    /// Values to refer to; the top-level keys are root names or flat dotted keys
    #[arg(long, global = true, value_name = "FILE", help_heading = SCOPE)]
    pub scope: Vec<PathBuf>,
    /// Values under `var`; a later file wins
    #[arg(long, global = true, value_name = "FILE", help_heading = SCOPE)]
    pub var_file: Vec<PathBuf>,
    /// A string as `var.NAME`, which wins over files
    #[arg(long, global = true, value_name = "NAME=TEXT", help_heading = SCOPE)]
    pub var: Vec<String>,
    /// Add PATH to the scope as not known yet
    #[arg(long, global = true, value_name = "PATH", help_heading = SCOPE)]
    pub unknown: Vec<Path>,
    /// Keep PATH, and all that is derived from it, out of messages
    #[arg(long, global = true, value_name = "PATH", help_heading = SCOPE)]
    pub sensitive: Vec<Path>,
    /// Treat the list at PATH as a set; `plan` also takes PATH=KEY,... to name its identity
    #[arg(long, global = true, value_name = "PATH", help_heading = SCOPE)]
    pub as_set: Vec<String>,
    /// Let `env.NAME` and `env()` read the environment
    #[arg(long, global = true, help_heading = SCOPE)]
    pub allow_env: bool,
    /// Give `env.NAME` the variables of a dotenv file; a later file wins
    #[arg(long, global = true, value_name = "FILE", help_heading = SCOPE)]
    pub env_file: Vec<PathBuf>,
    /// Let the file functions and `include` read inside DIR
    #[arg(long, global = true, value_name = "DIR", help_heading = SCOPE)]
    pub allow_read: Vec<PathBuf>,
    /// Read the Terraform module in DIR, with no init, provider or network
    #[arg(long, global = true, value_name = "DIR", help_heading = TERRAFORM)]
    pub module: Option<PathBuf>,
    /// Fill in the module's unknown attributes from a state file
    #[arg(long, global = true, value_name = "FILE", requires = "module", help_heading = TERRAFORM)]
    pub state: Option<PathBuf>,
    /// Give the module's attributes their types, from `terraform providers schema -json`
    #[arg(long, global = true, value_name = "FILE", requires = "module", help_heading = TERRAFORM)]
    pub provider_schema: Vec<PathBuf>,
    /// Fill in the module's unknown attributes from the blocks of a .tfmock.hcl file
    #[arg(long, global = true, value_name = "FILE", requires = "module", help_heading = TERRAFORM)]
    pub mock: Vec<PathBuf>,
    /// Replace FILE with the result, atomically, instead of printing it
    #[arg(long, global = true, value_name = "FILE")]
    pub out: Option<PathBuf>,
    /// Treat warnings as errors
    #[arg(long, global = true)]
    pub deny_warnings: bool,
    /// Files of plain data that a command reads by flags of its own.
    #[arg(skip)]
    pub other_data: Vec<PathBuf>,

    /// Override keys from the environment: with APP_, APP_DB__HOST sets db.host
    #[arg(long, global = true, value_name = "PREFIX", help_heading = LAYERS)]
    pub env_prefix: Vec<String>,
    #[command(flatten)]
    pub overrides: Overrides,
    /// Merge the lists at PATH item by item, by these fields
    #[arg(long, global = true, value_name = "PATH=FIELD,...", help_heading = LAYERS)]
    pub merge_key: Vec<String>,
    /// Merge the documents that agree at these paths, such as kind,metadata.name
    #[arg(long, global = true, value_name = "PATH,...", value_delimiter = ',', help_heading = LAYERS)]
    pub document_key: Vec<Path>,

    /// Which markers interpolate [default: both; brace in Terraform's own files; shell in dotenv]
    #[arg(long, global = true, value_name = "MARKERS", help_heading = INPUT)]
    delimiters: Option<Markers>,
    /// The format of the files, where the extension does not tell
    #[arg(long, global = true, help_heading = INPUT)]
    format: Option<InputFormat>,

    /// Levels of an expression, document or value [default: 250]
    #[arg(long, global = true, value_name = "N", help_heading = LIMITS, hide_short_help = true, value_parser = clap::value_parser!(u16).range(1..=10_000))]
    max_nesting: Option<u16>,
    /// Bytes in one input file [default: 256 MiB]
    #[arg(long, global = true, value_name = "N", help_heading = LIMITS, hide_short_help = true)]
    max_file_bytes: Option<u64>,
    /// Bytes produced [default: 256 MiB + 16 per byte of input]
    #[arg(long, global = true, value_name = "N", help_heading = LIMITS, hide_short_help = true)]
    max_bytes: Option<u64>,
    /// Evaluation steps [default: 50 million + 20 per byte of input]
    #[arg(long, global = true, value_name = "N", help_heading = LIMITS, hide_short_help = true)]
    max_steps: Option<u64>,
    /// Bits in a numerator or denominator [default: 4096]
    #[arg(long, global = true, value_name = "N", help_heading = LIMITS, hide_short_help = true)]
    max_number_bits: Option<u32>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Markers {
    Angle,
    Brace,
    Both,
    Shell,
}

#[derive(Clone, Copy, ValueEnum)]
enum InputFormat {
    Json,
    Yaml,
    Toml,
    Hcl,
    Env,
    Text,
}

/// The formats that a tree can be written in.
#[derive(Clone, Copy, ValueEnum)]
pub enum TreeFormat {
    Json,
    Yaml,
    Toml,
    Env,
}

impl From<TreeFormat> for Format {
    fn from(format: TreeFormat) -> Self {
        match format {
            TreeFormat::Json => Self::Json,
            TreeFormat::Yaml => Self::Yaml,
            TreeFormat::Toml => Self::Toml,
            TreeFormat::Env => Self::Env,
        }
    }
}

impl ScopeFlags {
    pub fn delimiters(&self) -> Option<Delimiters> {
        self.delimiters.map(|markers| match markers {
            Markers::Angle => Delimiters::Angle,
            Markers::Brace => Delimiters::Brace,
            Markers::Both => Delimiters::Both,
            Markers::Shell => Delimiters::Shell,
        })
    }

    pub fn format(&self) -> Option<Format> {
        self.format.map(|format| match format {
            InputFormat::Json => Format::Json,
            InputFormat::Yaml => Format::Yaml,
            InputFormat::Toml => Format::Toml,
            InputFormat::Hcl => Format::Hcl,
            InputFormat::Env => Format::Env,
            InputFormat::Text => Format::Text,
        })
    }

    /// Whether `--format` is for a layer with this name. It is for the inputs whose names tell no
    /// format, and overrides extensions only in a call without any such input.
    pub fn layer_format(&self, layer: &FilePath, layers: &[PathBuf]) -> Option<Format> {
        let has_unnamed = self.inputs(layers).any(|file| sure_format(file).is_none());
        sure_format(layer).filter(|_| has_unnamed).or(self.format())
    }

    /// The format of a file of plain data, whose extension comes before `--format`.
    pub fn data_format(&self, file: &FilePath) -> Option<Format> {
        sure_format(file).or(self.format())
    }

    /// How many of a call's inputs are stdin, which only one can read.
    pub fn stdin_readers(&self, layers: &[PathBuf]) -> usize {
        self.inputs(layers)
            .chain(&self.state)
            .chain(&self.env_file)
            .chain(&self.provider_schema)
            .filter(|file| *file == "-")
            .count()
    }

    fn inputs<'a>(&'a self, layers: &'a [PathBuf]) -> impl Iterator<Item = &'a PathBuf> {
        [layers, &self.scope, &self.var_file, &self.other_data].into_iter().flatten()
    }

    /// All but the sets, whose patterns mean more to a plan.
    pub fn options(&self) -> Options {
        let options = Options::new().limits(self.limits());
        let options = self.delimiters().into_iter().fold(options, Options::delimiters);
        self.sensitive.iter().cloned().fold(options, Options::sensitive)
    }

    /// A budget given by a flag is the whole budget: the input's size adds nothing to it.
    pub fn limits(&self) -> Limits {
        let mut limits = Limits::default();
        limits.nesting = self.max_nesting.unwrap_or(limits.nesting);
        limits.file_bytes = self.max_file_bytes.unwrap_or(limits.file_bytes);
        limits.number_bits = self.max_number_bits.unwrap_or(limits.number_bits);
        if let Some(bytes) = self.max_bytes {
            (limits.bytes, limits.bytes_per_input_byte) = (bytes, 0);
        }
        if let Some(steps) = self.max_steps {
            (limits.steps, limits.steps_per_input_byte) = (steps, 0);
        }
        limits
    }
}

/// The format that a name tells, but for `.jsonc` and dotenv's names, which `--format` always overrides.
fn sure_format(file: &FilePath) -> Option<Format> {
    let is_jsonc = file.extension().is_some_and(|it| it.eq_ignore_ascii_case("jsonc"));
    Format::of_path(file).filter(|format| *format != Format::Env && !is_jsonc)
}

/// The arguments with the command's name moved in front of all flags. Of a flag that is repeated
/// on both sides of that name, clap would keep only the later values.
pub fn command_first(mut arguments: Vec<OsString>, cli: impl Fn() -> Command) -> Vec<OsString> {
    if !arguments.get(1).is_some_and(|first| first.as_encoded_bytes().starts_with(b"--")) {
        return arguments;
    }
    let lenient = cli().ignore_errors(true);
    // The same word may also be the value of a flag.
    let is_command = |(position, word): (usize, &OsString)| {
        lenient.find_subcommand(word).is_some()
            && (lenient.clone().try_get_matches_from(arguments.iter().take(position + 1)))
                .is_ok_and(|matches| matches.subcommand().is_some())
    };
    let position = arguments.iter().enumerate().position(is_command);
    if let Some(start) = position.and_then(|position| arguments.get_mut(1..=position)) {
        start.rotate_right(1);
    }
    arguments
}
