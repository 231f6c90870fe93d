//! Dates and times. A timestamp is a string in the form of RFC 3339.

mod duration;
mod layout;
mod moment;

use std::time::SystemTime;

use crate::error::Result;
use crate::eval::{Arguments, Function, Param};
use crate::value::{Quoted, Type, Value};
use moment::Moment;

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::new("formatdate", |args| layout::format(args, moment_at(args, 1)?))
            .summary("Writes a timestamp by a layout of `YYYY`, `MM`, `DD`, `EEE`, `hh`, `mm`, `ss`, `Z` and the like.")
            .example(
                r#"formatdate("EEE D MMM YYYY 'at' hh:mm", "2031-03-09T04:05:06Z")"#,
                r#""Sun 9 Mar 2031 at 04:05""#,
            )
            .param(Param::string("layout"))
            .param(Param::string("timestamp"))
            .returns(Type::String),
        Function::new("timeadd", timeadd)
            .summary("Adds a duration, in units of `h`, `m`, `s`, `ms`, `us` and `ns`, to a timestamp.")
            .example(r#"timeadd("2031-03-09T04:05:06Z", "1h30m")"#, r#""2031-03-09T05:35:06Z""#)
            .param(Param::string("timestamp"))
            .param(Param::string("duration"))
            .returns(Type::String),
        Function::new("timecmp", timecmp)
            .summary("Gives -1, 0 or 1 as the first timestamp is before, at or after the second.")
            .example(r#"timecmp("2031-03-09T04:00:00Z", "2031-03-09T06:00:00+02:00")"#, "0")
            .param(Param::string("first"))
            .param(Param::string("second"))
            .returns(Type::Number),
        Function::varying("timestamp", |args| write(args, args.caller.host().clock.now()))
            .summary("Gives the time of the call, in UTC.")
            .example("length(timestamp())", "20"),
        Function::new("plantimestamp", |args| {
            match args.caller.host().is_checking { true => Ok(args.unknown(Type::String).into()), false => write(args, args.caller.host().clock.plan_time()) }
        })
        .summary("Gives one time, in UTC, for the whole run; a plan knows it.")
        .example("plantimestamp() == plantimestamp()", "true")
        .returns(Type::String),
    ]
}

fn moment_at(args: &Arguments<'_>, position: usize) -> Result<Moment> {
    let text = args.string(position);
    Moment::parse(text).map_err(|problem| args.invalid(position, problem).with_detail(Quoted(text)))
}

fn timeadd(args: &Arguments<'_>) -> Result<Value> {
    let (moment, text) = (moment_at(args, 0)?, args.string(1));
    args.spend_steps(text.len() as u64 / 2)?;
    let duration = duration::parse(text)
        .map_err(|problem| args.invalid(1, problem).with_detail(Quoted(text)))?;
    let sum = moment.plus(duration).ok_or_else(|| args.fail("the sum is out of range"))?;
    Ok(sum.to_string().into())
}

fn timecmp(args: &Arguments<'_>) -> Result<Value> {
    let order = moment_at(args, 0)?.since_epoch().cmp(&moment_at(args, 1)?.since_epoch());
    Ok((order as i32).into())
}

fn write(args: &Arguments<'_>, time: SystemTime) -> Result<Value> {
    let moment = Moment::in_utc(time).ok_or_else(|| args.fail("the clock is out of range"))?;
    Ok(moment.to_string().into())
}
