//! The file formats.

use std::fmt;
use std::path::Path;

/// A format that documents are read from or written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Format {
    /// JSON, as RFC 8259 has it.
    Json,
    /// YAML 1.2, with merge keys.
    Yaml,
    /// TOML.
    Toml,
    /// HCL's native syntax. It is only read.
    Hcl,
    /// One template.
    Text,
}

impl Format {
    /// The format that a file's extension, in any case, stands for.
    pub fn of_path(path: impl AsRef<Path>) -> Option<Self> {
        Some(match path.as_ref().extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "json" | "tfstate" => Self::Json,
            "yaml" | "yml" => Self::Yaml,
            "toml" => Self::Toml,
            "hcl" | "tf" | "tfvars" => Self::Hcl,
            "txt" | "tpl" | "tmpl" | "tftpl" => Self::Text,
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
        })
    }
}
