//! RSA private keys in PEM: PKCS #1, PKCS #8 and OpenSSH's own form.

use base64::Engine as _;
use rsa::pkcs8::der::Decode as _;
use rsa::{BoxedUint, pkcs1, pkcs8};

use crate::error::Result;
use crate::eval::Arguments;
use crate::functions::encoding::BASE64;

/// A key's numbers, big-endian: the modulus, the public and private exponents, and the two primes.
type Numbers<'a> = [&'a [u8]; 5];

pub(super) fn read(args: &Arguments<'_>, position: usize) -> Result<rsa::PrivateKey> {
    let invalid =
        || args.invalid(position, "expected an RSA private key in PEM, with no passphrase");
    args.spend_steps(args.string(position).len() as u64 / 4)?;
    let (label, bytes) = first_pem_block(args.string(position)).ok_or_else(invalid)?;
    let numbers = match label {
        "RSA PRIVATE KEY" => from_pkcs1(&bytes),
        "PRIVATE KEY" => from_pkcs8(&bytes),
        "OPENSSH PRIVATE KEY" => from_openssh(&bytes),
        _ => None,
    };
    let numbers = numbers.ok_or_else(invalid)?;
    // The work of using a key grows with the cube of its length.
    let words = numbers.iter().map(|number| number.len() as u64 / 8).max().unwrap_or_default();
    args.spend_steps(words.saturating_pow(3).saturating_mul(2))?;
    assemble(numbers).ok_or_else(invalid)
}

/// Its label and its bytes. Text around the block, and the length of its lines, do not matter.
fn first_pem_block(text: &str) -> Option<(&str, Vec<u8>)> {
    let (label, rest) = text.split_once("-----BEGIN ")?.1.split_once("-----")?;
    let (body, _) = rest.split_once(&format!("-----END {label}-----"))?;
    Some((label, BASE64.decode(body.split_ascii_whitespace().collect::<String>()).ok()?))
}

fn from_pkcs1(der: &[u8]) -> Option<Numbers<'_>> {
    let key = pkcs1::RsaPrivateKeyRef::from_der(der).ok()?;
    let numbers = [key.modulus, key.public_exponent, key.private_exponent, key.prime1, key.prime2];
    Some(numbers.map(|number| number.as_bytes()))
}

fn from_pkcs8(der: &[u8]) -> Option<Numbers<'_>> {
    let info = pkcs8::PrivateKeyInfoRef::from_der(der).ok()?;
    info.algorithm.assert_algorithm_oid(pkcs1::ALGORITHM_OID).ok()?;
    from_pkcs1(info.private_key.as_bytes())
}

fn from_openssh(bytes: &[u8]) -> Option<Numbers<'_>> {
    let ([b"none", b"none", _], rest) = fields(bytes.strip_prefix(b"openssh-key-v1\0")?)? else {
        return None;
    };
    let ([_public, private], _) = fields(rest.strip_prefix(&1u32.to_be_bytes())?)?;
    let (_check_numbers, private) = private.split_at_checked(8)?;
    let ([b"ssh-rsa", n, e, d, _coefficient, p, q], _) = fields(private)? else { return None };
    Some([n, e, d, p, q].map(|number| number.strip_prefix(&[0]).unwrap_or(number)))
}

/// Fields that each start with their length, and the rest.
fn fields<const N: usize>(mut bytes: &[u8]) -> Option<([&[u8]; N], &[u8])> {
    let mut fields = [&[][..]; N];
    for field in &mut fields {
        let (length, rest) = bytes.split_first_chunk()?;
        (*field, bytes) = rest.split_at_checked(u32::from_be_bytes(*length) as usize)?;
    }
    Some((fields, bytes))
}

fn assemble([n, e, d, p, q]: Numbers<'_>) -> Option<rsa::PrivateKey> {
    let sized_like = |model: &[u8], number| {
        let bits = u32::try_from(model.len().checked_mul(8)?).ok().filter(|bits| *bits > 0)?;
        BoxedUint::from_be_slice(number, bits).ok()
    };
    let primes = vec![sized_like(n, p)?, sized_like(n, q)?];
    rsa::PrivateKey::from_components(
        sized_like(n, n)?,
        sized_like(e, e)?,
        sized_like(n, d)?,
        primes,
    )
    .ok()
}
