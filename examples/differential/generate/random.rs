//! The choices that make a program, all drawn from its seed.

use xtl_runtime::system::Generator;

pub struct Random(Generator);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(Generator::new(seed))
    }

    /// Both ends are included.
    pub fn between(&mut self, low: i64, high: i64) -> i64 {
        low + (self.0.roll((high - low + 1) as u64) as i64 - 1)
    }

    pub fn below(&mut self, count: usize) -> usize {
        self.between(0, count as i64 - 1) as usize
    }

    pub fn percent(&mut self, chance: i64) -> bool {
        self.between(1, 100) <= chance
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }

    /// One of the candidates, if there are any. Later ones are likelier, so that what was just defined gets used.
    pub fn recent<'a, T: Clone + 'a>(&mut self, candidates: impl Iterator<Item = &'a T>) -> Option<T> {
        let candidates: Vec<&T> = candidates.collect();
        let count = Some(candidates.len()).filter(|&count| count > 0)?;
        Some(candidates[self.below(count).max(self.below(count))].clone())
    }

    pub fn weighted<T: Copy>(&mut self, choices: &[(usize, T)]) -> T {
        let mut ticket = self.below(choices.iter().map(|(weight, _)| weight).sum());
        let holds_ticket = |(weight, _): &&(usize, T)| ticket.checked_sub(*weight).map(|rest| ticket = rest).is_none();
        choices.iter().find(holds_ticket).expect("the ticket is below the total weight").1
    }
}
