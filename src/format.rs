//! The file formats.

use std::fmt;
use std::path::Path;

/// A format that documents are read from or written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Format {
    /// JSON. A file may hold comments and trailing commas.
    Json,
    /// YAML 1.2, with merge keys.
    Yaml,
    /// TOML.
    Toml,
    /// HCL's native syntax. It is only read.
    Hcl,
    /// One template.
    Text,
    /// dotenv, as Docker Compose reads it.
    Env,
}

impl Format {
    /// The format that a file's extension, in any case, stands for. `.env` and `.env.local` are dotenv.
    pub fn of_path(path: impl AsRef<Path>) -> Option<Self> {
        let name = path.as_ref().file_name()?.to_string_lossy().to_ascii_lowercase();
        Some(match Path::new(&name).extension().and_then(|it| it.to_str()).unwrap_or_default() {
            "json" | "jsonc" | "tfstate" => Self::Json,
            "yaml" | "yml" => Self::Yaml,
            "toml" => Self::Toml,
            "hcl" | "tf" | "tfvars" => Self::Hcl,
            "txt" | "tpl" | "tmpl" | "tftpl" => Self::Text,
            _ if name.ends_with(".env") || name.starts_with(".env.") => Self::Env,
            _ => return None,
        })
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Json => "JSON",
            Self::Yaml => "YAML",
            Self::Toml => "TOML",
            Self::Hcl => "HCL",
            Self::Text => "text",
            Self::Env => "dotenv",
        })
    }
}
