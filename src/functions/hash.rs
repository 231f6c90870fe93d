//! Hashes of strings and files, and UUIDs.

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use md5::Md5;
use sha1::Sha1;
use sha2::{Digest, Sha256, Sha512};
use uuid::Uuid;

use crate::error::Result;
use crate::eval::{Arguments, Function, Param};
use crate::value::{Type, Value};

/// One algorithm in one notation. It gives a function for strings, and one for files.
#[derive(Clone, Copy)]
struct Hash {
    name: &'static str,
    title: &'static str,
    digest: fn(&[u8]) -> String,
    /// How the digest of "Hello\n" starts, for the examples.
    sample: &'static str,
}

const HASHES: [Hash; 6] = [
    Hash { name: "md5", title: "MD5", digest: hex::<Md5>, sample: "09f7e02f" },
    Hash { name: "sha1", title: "SHA-1", digest: hex::<Sha1>, sample: "1d229271" },
    Hash { name: "sha256", title: "SHA-256", digest: hex::<Sha256>, sample: "66a045b4" },
    Hash { name: "sha512", title: "SHA-512", digest: hex::<Sha512>, sample: "c2bad222" },
    Hash { name: "base64sha256", title: "SHA-256", digest: base64::<Sha256>, sample: "ZqBFtFIQ" },
    Hash { name: "base64sha512", title: "SHA-512", digest: base64::<Sha512>, sample: "wrrSIjgR" },
];

pub(super) fn functions() -> Vec<Function> {
    let mut functions = vec![
        Function::varying("uuid", random_uuid)
            .summary("Gives a new random UUID on each call.")
            .example("length(uuid())", "36"),
        Function::new("uuidv5", named_uuid)
            .summary(
                "Gives the UUID of a name in a namespace: `dns`, `url`, `oid`, `x500` or a UUID.",
            )
            .example(
                r#"uuidv5("dns", "shop.example")"#,
                r#""746f4b90-23d9-561a-8215-09fd380eccee""#,
            )
            .param(Param::string("namespace"))
            .param(Param::string("name"))
            .returns(Type::String),
    ];
    functions.extend(HASHES.map(Hash::of_string));
    #[cfg(feature = "files")]
    functions.extend(HASHES.map(Hash::of_file));
    functions
}

impl Hash {
    fn of_string(self) -> Function {
        let function = Function::new(self.name, move |args| self.apply(args, args.string(0)));
        self.describe(function.param(Param::string("text")), "a string", r"Hello\n")
    }

    #[cfg(feature = "files")]
    fn of_file(self) -> Function {
        let name = format!("file{}", self.name);
        let function =
            super::file::from_home(&name, move |args| self.apply(args, super::file::read(args)?));
        self.describe(function, "a file", "examples/files/hello.txt")
    }

    fn describe(self, function: Function, subject: &str, argument: &str) -> Function {
        let notation = if self.name.starts_with("base64") { "Base64" } else { "hexadecimal" };
        let call =
            format!(r#"substr({}("{argument}"), 0, {})"#, function.name(), self.sample.len());
        function
            .summary(format!("Gives the {} hash of {subject}, in {notation}.", self.title))
            .example(call, format!(r#""{}""#, self.sample))
            .returns(Type::String)
    }

    fn apply(self, args: &Arguments<'_>, bytes: impl AsRef<[u8]>) -> Result<Value> {
        pay_for_hashing(args, bytes.as_ref())?;
        Ok((self.digest)(bytes.as_ref()).into())
    }
}

fn pay_for_hashing(args: &Arguments<'_>, bytes: &[u8]) -> Result<()> {
    args.spend_steps(8 + bytes.len() as u64 / 16)
}

fn hex<D: Digest>(bytes: &[u8]) -> String {
    let digest = D::digest(bytes);
    let digits = digest.iter().flat_map(|byte| [byte >> 4, byte & 15]);
    digits.filter_map(|digit| char::from_digit(digit.into(), 16)).collect()
}

fn base64<D: Digest>(bytes: &[u8]) -> String {
    STANDARD.encode(D::digest(bytes))
}

fn random_uuid(args: &Arguments<'_>) -> Result<Value> {
    args.spend_steps(20)?;
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).map_err(|_| args.fail("the system gives no random bytes"))?;
    Ok(uuid::Builder::from_random_bytes(bytes).into_uuid().to_string().into())
}

fn named_uuid(args: &Arguments<'_>) -> Result<Value> {
    let namespace = match args.string(0) {
        "dns" => Uuid::NAMESPACE_DNS,
        "url" => Uuid::NAMESPACE_URL,
        "oid" => Uuid::NAMESPACE_OID,
        "x500" => Uuid::NAMESPACE_X500,
        other => Uuid::try_parse(&other.to_ascii_lowercase())
            .map_err(|_| args.invalid(0, "expected `dns`, `url`, `oid`, `x500` or a UUID"))?,
    };
    let name = args.string(1).as_bytes();
    pay_for_hashing(args, name)?;
    Ok(Uuid::new_v5(&namespace, name).to_string().into())
}
