//! Arithmetic on IPv4 and IPv6 prefixes. Both families are handled as 128-bit numbers.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use dashu_int::IBig;

use crate::error::Result;
use crate::eval::{Arguments, Function, Param};
use crate::value::{Quoted, Type, Value};

pub(super) fn functions() -> Vec<Function> {
    vec![
        of_prefix("cidrhost", host)
            .summary(
                "Gives the address with a number in a prefix; a negative one counts from the end.",
            )
            .example(r#"cidrhost("10.0.0.0/16", 300)"#, r#""10.0.1.44""#)
            .param(Param::number("number")),
        of_prefix("cidrnetmask", netmask)
            .summary("Gives the mask of an IPv4 prefix, in dotted form.")
            .example(r#"cidrnetmask("10.0.0.0/20")"#, r#""255.255.240.0""#),
        of_prefix("cidrsubnet", subnet)
            .summary("Lengthens a prefix by some bits, and gives the subnet with a number.")
            .example(r#"cidrsubnet("10.0.0.0/16", 8, 2)"#, r#""10.0.2.0/24""#)
            .param(Param::number("new_bits"))
            .param(Param::number("number")),
        of_prefix("cidrsubnets", subnets)
            .summary("Gives consecutive subnets of a prefix, each longer by its number of bits.")
            .example(
                r#"cidrsubnets("10.0.0.0/16", 8, 4)"#,
                r#"tolist(["10.0.0.0/24", "10.0.16.0/20"])"#,
            )
            .variadic(Param::number("new_bits"))
            .returns(Type::list(Type::String)),
        of_prefix("cidrcontains", contains)
            .summary("Tells whether a prefix holds an address, or all of another prefix.")
            .example(r#"cidrcontains("10.0.0.0/16", "10.0.4.0/22")"#, "true")
            .param(Param::string("inner"))
            .returns(Type::Bool),
    ]
}

fn of_prefix(name: &str, body: fn(&Arguments<'_>, Prefix) -> Result<Value>) -> Function {
    let parse_first = move |args: &Arguments<'_>| {
        let prefix = Prefix::parse(args.string(0)).ok_or_else(|| {
            args.invalid(0, "expected a prefix such as `10.0.0.0/16` or `fd00::/56`")
                .with_detail(Quoted(args.string(0)))
        })?;
        body(args, prefix)
    };
    Function::new(name, parse_first).param(Param::string("prefix")).returns(Type::String)
}

fn host(args: &Arguments<'_>, prefix: Prefix) -> Result<Value> {
    let number = whole_number(args, 1)?;
    let offset = if number < IBig::ZERO { number + prefix.span() + 1u8 } else { number };
    let offset = u128::try_from(offset).ok().filter(|offset| *offset <= prefix.span());
    let offset = offset.ok_or_else(|| {
        args.invalid(1, "the prefix has no address with this number")
            .with_detail(format!("those of {prefix} go from 0 to {}", prefix.span()))
    })?;
    Ok(Prefix { first: prefix.first | offset, host_bits: 0 }.address().to_string().into())
}

fn netmask(args: &Arguments<'_>, prefix: Prefix) -> Result<Value> {
    if !prefix.is_v4() {
        return Err(args.invalid(0, "only an IPv4 prefix has a netmask"));
    }
    Ok(Ipv4Addr::from_bits(!prefix.span() as u32).to_string().into())
}

fn subnet(args: &Arguments<'_>, prefix: Prefix) -> Result<Value> {
    let host_bits = host_bits_left(args, 1, prefix)?;
    let highest = ones(prefix.host_bits - host_bits);
    let number = u128::try_from(whole_number(args, 2)?).ok().filter(|number| *number <= highest);
    let number = number.ok_or_else(|| {
        args.invalid(2, "the new bits cannot hold this number")
            .with_detail(format!("it must be from 0 to {highest}"))
    })?;
    let first = prefix.first | number.unbounded_shl(host_bits);
    Ok(Prefix { first, host_bits }.to_string().into())
}

/// Each subnet starts at the next multiple of its size. The gaps that this leaves stay empty.
fn subnets(args: &Arguments<'_>, prefix: Prefix) -> Result<Value> {
    let mut next_free = Some(prefix.first);
    let allocate = |position| {
        if !(1..=32).contains(&args.integer(position)?) {
            return Err(args.invalid(position, "it must be from 1 to 32"));
        }
        let host_bits = host_bits_left(args, position, prefix)?;
        let subnet = next_free
            .and_then(|free| free.checked_next_multiple_of(ones(host_bits) + 1))
            .map(|first| Prefix { first, host_bits })
            .filter(|subnet| prefix.contains(*subnet))
            .ok_or_else(|| args.invalid(position, "the prefix has no room left for this subnet"))?;
        next_free = (subnet.first | subnet.span()).checked_add(1);
        Ok(subnet.to_string().into())
    };
    Ok(Value::list_of(Type::String, (1..args.len()).map(allocate).collect::<Result<_>>()?))
}

fn contains(args: &Arguments<'_>, prefix: Prefix) -> Result<Value> {
    let text = args.string(1);
    let inner = Prefix::parse(text).or_else(|| Some(Prefix::of(parse_address(text)?, 0)));
    let inner = inner.ok_or_else(|| {
        args.invalid(1, "expected an address or a prefix").with_detail(Quoted(text))
    })?;
    if inner.is_v4() != prefix.is_v4() {
        return Err(args.invalid(1, "IPv4 and IPv6 cannot be compared"));
    }
    Ok(prefix.contains(inner).into())
}

fn whole_number(args: &Arguments<'_>, position: usize) -> Result<IBig> {
    let number = args.number(position).to_integer();
    number.ok_or_else(|| args.invalid(position, "expected a whole number"))
}

/// The host bits that remain once the argument at `position` is added to the prefix's length.
fn host_bits_left(args: &Arguments<'_>, position: usize, prefix: Prefix) -> Result<u32> {
    let new_bits = u32::try_from(args.integer(position)?).ok();
    new_bits.and_then(|new_bits| prefix.host_bits.checked_sub(new_bits)).ok_or_else(|| {
        args.invalid(position, "the prefix cannot be lengthened by this many bits")
            .with_detail(format!("{prefix} has {} left", prefix.host_bits))
    })
}

/// A block of addresses. An IPv4 block is held in its place in IPv6, under `::ffff:0:0/96`.
#[derive(Clone, Copy)]
struct Prefix {
    first: u128,
    host_bits: u32,
}

impl Prefix {
    fn of(address: IpAddr, host_bits: u32) -> Self {
        let address = match address {
            IpAddr::V4(address) => address.to_ipv6_mapped(),
            IpAddr::V6(address) => address,
        };
        Self { first: address.to_bits() & !ones(host_bits), host_bits }
    }

    fn parse(text: &str) -> Option<Self> {
        let (address, length) = text.split_once('/')?;
        let address = parse_address(address)?;
        let length = Some(length).filter(|length| !length.starts_with('+'))?.parse().ok()?;
        Some(Self::of(address, width(address).checked_sub(length)?))
    }

    fn address(self) -> IpAddr {
        Ipv6Addr::from_bits(self.first).to_canonical()
    }

    fn is_v4(self) -> bool {
        self.address().is_ipv4()
    }

    /// The distance from the first address to the last.
    fn span(self) -> u128 {
        ones(self.host_bits)
    }

    fn contains(self, inner: Self) -> bool {
        inner.host_bits <= self.host_bits && inner.first & !self.span() == self.first
    }
}

impl fmt::Display for Prefix {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.address(), width(self.address()).saturating_sub(self.host_bits))
    }
}

fn width(address: IpAddr) -> u32 {
    if address.is_ipv4() { Ipv4Addr::BITS } else { Ipv6Addr::BITS }
}

/// The number whose lowest `count` bits are set.
fn ones(count: u32) -> u128 {
    !u128::MAX.unbounded_shl(count)
}

/// Terraform allows leading zeros, and reads them as decimal. The standard library refuses them.
fn parse_address(text: &str) -> Option<IpAddr> {
    text.parse().ok().or_else(|| {
        let without_zeros = |mut group| {
            while let [b'0', next, ..] = str::as_bytes(group)
                && next.is_ascii_hexdigit()
            {
                group = group.strip_prefix('0').unwrap_or_default();
            }
            group
        };
        text.split_inclusive(['.', ':']).map(without_zeros).collect::<String>().parse().ok()
    })
}
