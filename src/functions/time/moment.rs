//! A timestamp as it was written: the time on the wall, and its offset from UTC.

use std::fmt;
use std::time::SystemTime;

use jiff::civil::{DateTime, date};
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};

/// The calendar repeats after this many years, weekdays included.
const CYCLE_YEARS: i16 = 400;
const MALFORMED: &str = "expected a timestamp such as `2031-03-09T04:05:06Z` (RFC 3339)";

#[derive(Clone, Copy)]
pub(super) struct Moment {
    /// The local time one cycle earlier, so that a sum can pass the year 9999, where jiff ends.
    shifted: DateTime,
    offset_minutes: i32,
}

impl Moment {
    /// Stricter than jiff's parser, which takes much of ISO 8601, and leap seconds.
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        let ([year, month, day, hour, minute, second], rest) =
            numbers(text, "0000-00-00T00:00:00").ok_or(MALFORMED)?;
        let (nanoseconds, zone) = match rest.strip_prefix('.') {
            None => (0, rest),
            Some(rest) => {
                let (digits, zone) = split_digits(rest);
                let nine = format!("{digits:0<9.9}").parse().ok().filter(|_| !digits.is_empty());
                (nine.ok_or(MALFORMED)?, zone)
            }
        };
        let offset_minutes = parse_offset(zone).ok_or(MALFORMED)?;
        let [month, day, hour, minute, second] =
            [month, day, hour, minute, second].map(|n| n as i8);
        let shifted =
            DateTime::new(year - CYCLE_YEARS, month, day, hour, minute, second, nanoseconds)
                .map_err(|_| "there is no such date or time")?;
        Ok(Self { shifted, offset_minutes })
    }

    pub fn in_utc(time: SystemTime) -> Option<Self> {
        let utc = Offset::UTC.to_datetime(Timestamp::try_from(time).ok()?);
        Some(Self {
            shifted: utc.with().year(utc.year() - CYCLE_YEARS).build().ok()?,
            offset_minutes: 0,
        })
    }

    pub fn plus(self, duration: SignedDuration) -> Option<Self> {
        Some(Self { shifted: self.shifted.checked_add(duration).ok()?, ..self })
    }

    pub fn since_epoch(self) -> SignedDuration {
        self.shifted.duration_since(date(1970 - CYCLE_YEARS, 1, 1).into())
            - SignedDuration::from_mins(self.offset_minutes.into())
    }

    pub fn year(self) -> i16 {
        self.shifted.year() + CYCLE_YEARS
    }

    /// The local time, right in all but its year.
    pub fn within_year(self) -> DateTime {
        self.shifted
    }

    /// The offset as `+01:00` or `+0100`, or as `utc_name` if there is one and the offset is zero.
    pub fn zone(self, separator: &str, utc_name: Option<&str>) -> String {
        let sign = if self.offset_minutes < 0 { '-' } else { '+' };
        match (self.offset_minutes.abs(), utc_name) {
            (0, Some(name)) => name.into(),
            (minutes, _) => format!("{sign}{:02}{separator}{:02}", minutes / 60, minutes % 60),
        }
    }
}

/// RFC 3339, without the fraction of a second.
impl fmt::Display for Moment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sign = if self.year() < 0 { "-" } else { "" };
        let rest = self.shifted.strftime("%m-%dT%H:%M:%S");
        write!(f, "{sign}{:04}-{rest}{}", self.year().abs(), self.zone(":", Some("Z")))
    }
}

fn parse_offset(zone: &str) -> Option<i32> {
    let (sign, rest) = match zone.split_at_checked(1)? {
        ("Z", "") => return Some(0),
        ("+", rest) => (1, rest),
        ("-", rest) => (-1, rest),
        _ => return None,
    };
    let ([hours @ ..24, minutes @ ..60], "") = numbers(rest, "00:00")? else { return None };
    Some(sign * i32::from(hours * 60 + minutes))
}

/// The numbers at the start of `text`, which has a digit for each `0` of `shape`; and the rest.
fn numbers<'a, const N: usize>(text: &'a str, shape: &str) -> Option<([i16; N], &'a str)> {
    let (start, rest) = text.split_at_checked(shape.len())?;
    let blanked = start.bytes().map(|byte| if byte.is_ascii_digit() { b'0' } else { byte });
    let mut fields = start.split(|c: char| !c.is_ascii_digit()).flat_map(str::parse);
    let next = |_| fields.next().unwrap_or_default();
    blanked.eq(shape.bytes()).then(|| (std::array::from_fn(next), rest))
}

/// The digits that `text` starts with, and the rest.
pub(super) fn split_digits(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take_while(u8::is_ascii_digit).count())
}
