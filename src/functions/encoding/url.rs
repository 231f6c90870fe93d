//! The escapes of a URL's query, where `+` is a space.

use std::fmt::Write as _;

use crate::error::Result;
use crate::eval::Arguments;
use crate::value::Value;

pub(super) fn encode(args: &Arguments<'_>) -> Result<Value> {
    let is_kept = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.~ ".contains(&byte);
    let text = args.string(0);
    let length = text.len() + 2 * text.bytes().filter(|byte| !is_kept(*byte)).count();
    args.check_bytes(length as u64)?;
    let mut escaped = String::with_capacity(length);
    for byte in text.bytes() {
        match byte {
            b' ' => escaped.push('+'),
            _ if is_kept(byte) => escaped.push(byte.into()),
            _ => _ = write!(escaped, "%{byte:02X}"),
        }
    }
    Ok(escaped.into())
}

pub(super) fn decode(args: &Arguments<'_>) -> Result<Vec<u8>> {
    let mut bytes = args.string(0).bytes();
    let mut decoded = Vec::with_capacity(bytes.len());
    while let Some(byte) = bytes.next() {
        let mut digit = || {
            let digit = bytes.next().and_then(|digit| char::from(digit).to_digit(16));
            digit.ok_or_else(|| args.invalid(0, "a `%` is not followed by two hexadecimal digits"))
        };
        decoded.push(match byte {
            b'+' => b' ',
            b'%' => (digit()? * 16 + digit()?) as u8,
            plain => plain,
        });
    }
    Ok(decoded)
}
