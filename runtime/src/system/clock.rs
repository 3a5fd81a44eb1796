//! The time of day, and waiting.

use std::thread;
use std::time::{Duration, Instant};

use chrono::{Datelike, Local, Timelike};

use super::Host;
use crate::{Result, Value, fail};

/// How soon a wait notices an interrupt.
const LONGEST_NAP: Duration = Duration::from_millis(50);

pub fn timestamp(_: &mut Host, _: &mut [Value]) -> Result<Value> {
    let now = Local::now();
    let millisecond = now.timestamp_subsec_millis().min(999);
    let rest = [now.month(), now.day(), now.hour(), now.minute(), now.second(), millisecond];
    Value::ints(&[now.year().into()].into_iter().chain(rest.map(i64::from)).collect::<Vec<_>>())
}

pub fn delay(host: &mut Host, args: &mut [Value]) -> Result<Value> {
    let seconds = args[0].as_float()?;
    if !(seconds.is_finite() && seconds >= 0.0) {
        fail!("domain", "a wait is a finite number of seconds, 0 or more, not {seconds}");
    }
    host.flush()?;
    let start = Instant::now();
    loop {
        let waited = start.elapsed().as_secs_f64();
        if waited >= seconds || host.is_interrupted() {
            return Ok(Value::Float(waited));
        }
        thread::sleep(Duration::from_secs_f64((seconds - waited).min(LONGEST_NAP.as_secs_f64())));
    }
}
