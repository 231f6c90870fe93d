//! The choice between the kinds of marker.

use crate::format::Format;
use crate::value::scan;

/// Which markers interpolate.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Delimiters {
    /// `$<…>` and `${…}`, and the directives `%{…}`.
    #[default]
    Both,
    /// `$<…>` only, which suits files that hold shell scripts.
    Angle,
    /// `${…}` and `%{…}` only, as in Terraform.
    Brace,
    /// `$<…>`, and environment variables as Docker Compose reads them: `$V`, `${V:-default}`, `$$`.
    Shell,
}

impl Delimiters {
    /// The default for a file. Terraform's own files know only `${…}`, and dotenv has the shell's.
    pub(crate) fn of_file(name: &str, format: Format) -> Self {
        let name = name.to_ascii_lowercase();
        let is_terraform =
            [".tf.json", ".tfvars.json", ".tftpl"].iter().any(|ending| name.ends_with(ending));
        match format {
            Format::Env => Self::Shell,
            _ if format == Format::Hcl || is_terraform => Self::Brace,
            _ => Self::Both,
        }
    }

    /// Whether `${…}` holds an expression.
    pub(crate) fn has_brace(self) -> bool {
        matches!(self, Self::Both | Self::Brace)
    }

    pub(crate) fn has_angle(self) -> bool {
        self != Self::Brace
    }

    /// Whether `text` may hold a marker or the escape of one. If not, it needs no parsing.
    #[inline]
    pub(crate) fn occur_in(self, text: &str) -> bool {
        let mut rest = text.as_bytes();
        while let Some(at) = scan::first_marker_sign(rest) {
            rest = match rest.get(at..).unwrap_or_default() {
                [_, b'{', ..] if self.has_brace() => return true,
                [b'$', b'<', ..] if self.has_angle() => return true,
                [b'$', b'$' | b'{' | b'_' | b'A'..=b'Z' | b'a'..=b'z', ..]
                    if self == Self::Shell =>
                {
                    return true;
                }
                from_sign => from_sign.get(1..).unwrap_or_default(),
            };
        }
        false
    }
}
