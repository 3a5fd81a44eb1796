//! Finds out by trying whether a stream of short jobs goes faster on threads or on one.
//!
//! That depends on how much each job reads of what other cores have just written, and on how far apart the
//! cores are, neither of which can be known beforehand. So now and then the other way is timed for a moment.

use std::cell::RefCell;
use std::time::{Duration, Instant};

/// A spell is timed over at least this long, and the clock is read once in this many jobs.
const SPELL: Duration = Duration::from_micros(400);
const JOBS_BETWEEN_READINGS: u32 = 16;
/// The spells from one trial to the next, which double while the trials lose.
const FEWEST_SPELLS: u32 = 4;
const MOST_SPELLS: u32 = 256;
/// One thread has to be quicker by this factor to be preferred, and then threads to win back.
const MARGIN: f64 = 1.05;

struct Trials {
    shares: bool,
    began: Option<Instant>,
    jobs: u32,
    /// Counts down to a trial, whose first spell only lets the data settle in the caches.
    spells_left: i32,
    interval: u32,
    /// The least time for a job, in seconds, since the last trial.
    usual: f64,
}

thread_local! {
    static TRIALS: RefCell<Trials> = const {
        RefCell::new(Trials { shares: true, began: None, jobs: 0, spells_left: 2, interval: FEWEST_SPELLS, usual: f64::INFINITY })
    };
}

/// Whether to share a job that takes well under a millisecond. Each such job has to ask.
pub fn pays_for_short_job() -> bool {
    TRIALS.with_borrow_mut(|trials| {
        if trials.jobs.is_multiple_of(JOBS_BETWEEN_READINGS) {
            let now = Instant::now();
            let spell = now - *trials.began.get_or_insert(now);
            if spell >= SPELL {
                trials.end_spell(spell.as_secs_f64() / f64::from(trials.jobs));
                (trials.began, trials.jobs) = (Some(now), 0);
            }
        }
        trials.jobs += 1;
        trials.shares == (trials.spells_left > 0)
    })
}

impl Trials {
    fn end_spell(&mut self, each: f64) {
        match self.spells_left {
            1.. => self.usual = each.min(self.usual * MARGIN),
            0 => {}
            _ => {
                let wins = each * MARGIN < self.usual;
                self.shares ^= wins;
                self.interval = if wins { FEWEST_SPELLS } else { MOST_SPELLS.min(4 * self.interval) };
                (self.spells_left, self.usual) = (self.interval as i32 + 1, f64::INFINITY);
            }
        }
        self.spells_left -= 1;
    }
}
