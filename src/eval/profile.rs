//! Charges time and allocation to the statement that is running, leaving out the calls that it makes.

use std::collections::HashMap;
use std::ops::AddAssign;
use std::time::{Duration, Instant};

use xtl_runtime::Span;
use xtl_runtime::storage::bytes_allocated;

use crate::core::ir::FunctionId;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Site {
    /// `None` at the top level.
    pub function: Option<FunctionId>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Cost {
    pub time: Duration,
    pub bytes: u64,
}

impl AddAssign for Cost {
    fn add_assign(&mut self, other: Self) {
        self.time += other.time;
        self.bytes += other.bytes;
    }
}

#[derive(Default)]
pub struct Profile {
    pub costs: HashMap<Site, Cost>,
    /// The calls that the evaluator made; those inside compiled code are not seen.
    pub calls: HashMap<FunctionId, u64>,
    pub compile_time: Duration,
    running: Option<Running>,
    /// The site of each active call.
    callers: Vec<Site>,
}

struct Running {
    site: Site,
    since: Instant,
    bytes_before: u64,
}

impl Profile {
    #[cold]
    pub(super) fn remember_caller(&mut self) {
        self.callers.extend(self.running.as_ref().map(|running| running.site));
    }

    pub(super) fn take_caller(&mut self) -> Option<Site> {
        self.callers.pop()
    }

    /// `compile_time` is the total so far.
    pub(super) fn switch_to(&mut self, site: Option<Site>, compile_time: Duration) {
        if let Some(Running { site, since, bytes_before }) = self.running {
            let time = since.elapsed().saturating_sub(compile_time - self.compile_time);
            *self.costs.entry(site).or_default() += Cost { time, bytes: bytes_allocated() - bytes_before };
        }
        self.compile_time = compile_time;
        self.running = site.map(|site| Running { site, bytes_before: bytes_allocated(), since: Instant::now() });
    }

    pub(super) fn count_call(&mut self, function: FunctionId) {
        *self.calls.entry(function).or_default() += 1;
    }
}
