//! `bcrypt` and `rsadecrypt`. No error's message quotes an argument, even an unmarked one.

mod key;

use getrandom::SysRng;
use rsa::BoxedUint;
use rsa::traits::PublicKeyParts as _;

use super::encoding::{from_base64, to_text};
use crate::error::Result;
use crate::eval::{Arguments, Function, Param};
use crate::value::{Type, Value};

const DEFAULT_COST: u32 = 10;
const PASSWORD_BYTES_MAX: usize = 72;
const STEPS_PER_BCRYPT_ROUND: u64 = 512;
const PADDING_BYTES_MIN: usize = 8;

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::varying("bcrypt", bcrypt)
            .summary("Hashes a password with a new random salt, at a cost of 10 unless one is given.")
            .example(r#"substr(bcrypt("hunter2", 4), 0, 7)"#, r#""$2a$04$""#)
            .param(Param::string("password"))
            .optional(Param::number("cost")),
        Function::new("rsadecrypt", rsadecrypt)
            .summary("Decrypts Base64 that was encrypted with RSA and PKCS #1 v1.5 padding.")
            .example(
                r#"rsadecrypt(file("examples/files/message.b64"), file("examples/files/sample-key.pem"))"#,
                r#""Hello""#,
            )
            .param(Param::string("ciphertext"))
            .param(Param::string("private_key"))
            .returns(Type::String),
    ]
}

fn bcrypt(args: &Arguments<'_>) -> Result<Value> {
    let cost = match if args.len() > 1 { args.integer(1)? } else { 0 } {
        ..4 => DEFAULT_COST,
        cost @ 4..=31 => cost as u32,
        _ => return Err(args.invalid(1, "it cannot be more than 31")),
    };
    if args.string(0).len() > PASSWORD_BYTES_MAX {
        return Err(args.invalid(0, "it cannot be longer than 72 bytes"));
    }
    args.spend_steps(STEPS_PER_BCRYPT_ROUND << cost)?;
    let hash = bcrypt::hash_with_result(args.string(0), cost)
        .map_err(|_| args.fail("the system gives no random bytes"))?;
    Ok(hash.format_for_version(bcrypt::Version::TwoA).into())
}

/// The crate's own PKCS #1 decryption answers bad padding with made-up text, to keep the key from
/// whoever sent the message. Here the caller holds the key, and needs to hear that it is the wrong one.
fn rsadecrypt(args: &Arguments<'_>) -> Result<Value> {
    let ciphertext = from_base64(args)?;
    let key = key::read(args, 1)?;
    let decrypt = || {
        let number = BoxedUint::from_be_slice(&ciphertext, key.n_bits_precision()).ok()?;
        let block = rsa::hazmat::rsa_decrypt_and_check(&key, Some(&mut SysRng), &number).ok()?;
        let block = block.to_be_bytes();
        let [0, 2, padded @ ..] = block.get(block.len().checked_sub(key.size())?..)? else {
            return None;
        };
        let padding = padded.iter().position(|byte| *byte == 0)?;
        Some(padded.get(padding + 1..).filter(|_| padding >= PADDING_BYTES_MIN)?.to_vec())
    };
    to_text(args, decrypt().ok_or_else(|| args.invalid(0, "this key does not decrypt it"))?)
}
