//! Runs many programs, reports each failure, and counts what was reached.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Mutex;
use std::thread;
use std::time::{Duration, Instant};

use crate::judge::{Fault, Judge, Settings, Verdict};
use crate::{generate, shrink};

const PROGRESS_INTERVAL: Duration = Duration::from_secs(30);
const SHRINKING_TIME: Duration = Duration::from_secs(60);

pub struct Campaign {
    pub seeds: Range<u64>,
    pub duration: Option<Duration>,
    pub jobs: u64,
    pub most_failures: u64,
    pub settings: Settings,
}

#[derive(Default)]
struct Tally {
    programs: u64,
    failed_seeds: Vec<u64>,
    endings: BTreeMap<String, u64>,
    rules: BTreeMap<String, u64>,
    reports: u32,
}

impl Campaign {
    /// Whether no program failed.
    pub fn run(self) -> bool {
        let start = Instant::now();
        let state = Mutex::new((self.seeds.clone(), Tally::default()));
        let lock = || state.lock().expect("no job panics");
        let next_seed = || {
            let (seeds, tally) = &mut *lock();
            let is_over = self.duration.is_some_and(|duration| start.elapsed() > duration);
            seeds.next().filter(|_| !is_over && (tally.failed_seeds.len() as u64) < self.most_failures)
        };
        let job = || {
            let mut judge = Judge::new(self.settings);
            while let Some(seed) = next_seed() {
                let verdict = examine(&mut judge, &format!("seed {seed}"), &generate::program(seed));
                lock().1.add(seed, verdict, start.elapsed());
            }
        };
        thread::scope(|scope| (0..self.jobs.max(1)).for_each(|_| drop(scope.spawn(job))));

        let (_, tally) = &*lock();
        tally.print_counts("How the programs ended", &tally.endings);
        tally.print_counts("Optimisations reached", &tally.rules);
        println!("{}", tally.summary(start.elapsed()));
        tally.failed_seeds.is_empty()
    }
}

/// Judges a program. If it fails, prints the smallest form of it that is found to fail in the same way.
pub fn examine(judge: &mut Judge, name: &str, program: &str) -> Verdict {
    let start = Instant::now();
    let verdict = judge.verdict(program);
    let Some(fault) = &verdict.fault else { return verdict };
    let (mut smallest, mut detail) = (program.to_owned(), fault.detail.clone());
    if fault.kind != Fault::REJECTED {
        // A shrunk program may have lost the guard that ends it.
        let timeout = (start.elapsed() * 4).max(Duration::from_millis(500)).min(judge.settings.timeout / 10);
        let mut hasty = Judge::new(Settings { timeout, ..judge.settings });
        smallest = shrink::shrink(program, |candidate| {
            let found = (start.elapsed() < SHRINKING_TIME).then(|| hasty.verdict(candidate).fault).flatten();
            found.filter(|found| found.kind == fault.kind).map(|found| detail = found.detail).is_some()
        });
    }
    let commented: String = detail.lines().map(|line| format!("# {line}\n")).collect();
    println!("# {name}: {}\n{commented}{}\n", fault.kind, smallest.trim_end());
    verdict
}

impl Tally {
    fn add(&mut self, seed: u64, verdict: Verdict, elapsed: Duration) {
        self.programs += 1;
        self.failed_seeds.extend(verdict.fault.map(|_| seed));
        *self.endings.entry(verdict.ending).or_default() += 1;
        for rule in verdict.rules {
            *self.rules.entry(rule).or_default() += 1;
        }
        if elapsed > PROGRESS_INTERVAL * (self.reports + 1) {
            self.reports += 1;
            eprintln!("{}", self.summary(elapsed));
        }
    }

    fn print_counts(&self, title: &str, counts: &BTreeMap<String, u64>) {
        let mut counts: Vec<_> = counts.iter().collect();
        counts.sort_by_key(|(_, count)| std::cmp::Reverse(**count));
        println!("{title}:");
        for (name, &count) in counts {
            println!("{count:>10} {:>6.2}%  {name}", 100.0 * count as f64 / self.programs as f64);
        }
    }

    fn summary(&self, elapsed: Duration) -> String {
        let failed = match &self.failed_seeds[..] {
            [] => String::from("no difference"),
            seeds => format!("these seeds failed: {seeds:?}"),
        };
        format!("{} programs in {:.1} s; {failed}", self.programs, elapsed.as_secs_f64())
    }
}
