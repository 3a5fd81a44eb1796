//! Index arithmetic as a sum of multiples, which is how divisions cancel and invariant terms leave loops.

use super::{Builder, ranges};
use crate::jit::ir::{Binary, Op, Range, Var};

/// `constant + Σ coefficient * variable`, exactly: it looks through no operation that may wrap.
#[derive(Clone, Default)]
pub struct Linear {
    pub terms: Vec<(Var, i64)>,
    pub constant: i64,
}

/// Far beyond any index, and small enough that no sum of such coefficients overflows.
const LARGEST_COEFFICIENT: i64 = 1 << 40;
const DEEPEST: usize = 10;

impl Linear {
    /// Removes a variable's term, and gives its coefficient.
    pub fn take(&mut self, var: Var) -> i64 {
        self.terms.extract_if(.., |term| term.0 == var).map(|term| term.1).sum()
    }

    fn add_term(&mut self, var: Var, coefficient: i64) {
        match self.terms.iter_mut().find(|term| term.0 == var) {
            Some(term) => term.1 += coefficient,
            None => self.terms.push((var, coefficient)),
        }
        self.terms.retain(|term| term.1 != 0);
    }
}

impl Builder {
    /// A weighted sum of variables.
    pub fn linear(&self, weighted: &[(Var, i64)]) -> Linear {
        let mut sum = Linear::default();
        weighted.iter().for_each(|&(var, scale)| self.expand(var, scale, DEEPEST, &mut sum));
        sum
    }

    fn expand(&self, var: Var, scale: i64, fuel: usize, sum: &mut Linear) {
        let scaled =
            |var| self.as_int(var)?.checked_mul(scale).filter(|n| n.unsigned_abs() <= LARGEST_COEFFICIENT as u64);
        if let Some(n) = scaled(var) {
            return sum.constant += n;
        }
        if let Some(stmt) = self.stmt(var).filter(|_| fuel > 0)
            && let (Op::Binary(op @ (Binary::Add | Binary::Sub | Binary::Mul)), &[x, y]) = (&stmt.op, &stmt.args[..])
            && ranges::exact(*op, self.range(x), self.range(y)).fit().is_some()
        {
            if *op != Binary::Mul {
                self.expand(x, scale, fuel - 1, sum);
                return self.expand(y, if *op == Binary::Add { scale } else { -scale }, fuel - 1, sum);
            } else if let Some(scale) = scaled(y) {
                return self.expand(x, scale, fuel - 1, sum);
            }
        }
        sum.add_term(var, scale);
    }

    /// Adds up the terms from the outermost in, so that each partial sum leaves as many loops as it can.
    pub fn sum(&mut self, linear: &Linear) -> Var {
        let mut terms = linear.terms.clone();
        terms.sort_by_key(|&(var, _)| (self.known(var).varies, var));
        let mut total = self.int(0);
        for (var, coefficient) in terms {
            let term = self.scale(var, coefficient.abs());
            total = self.binary(if coefficient < 0 { Binary::Sub } else { Binary::Add }, total, term);
        }
        self.add_constant(total, linear.constant)
    }

    /// Splits off the terms that change fastest.
    pub fn innermost_terms(&self, linear: &mut Linear) -> Linear {
        let level = |var: Var| self.known(var).varies.checked_ilog2();
        let innermost = linear.terms.iter().map(|term| level(term.0)).max().flatten();
        let terms = linear.terms.extract_if(.., |term| level(term.0) == innermost).collect();
        Linear { terms, constant: 0 }
    }

    /// The quotient and remainder of `x` by `divisor`, if taking out its multiples leaves less than one of them.
    pub(super) fn divide_exactly(&mut self, x: Var, divisor: i64) -> Option<(Var, Var)> {
        let mut rest = self.linear(&[(x, 1)]);
        let multiples = rest.terms.extract_if(.., |term| term.1 % divisor == 0);
        let mut quotient =
            Linear { terms: multiples.map(|(var, scale)| (var, scale / divisor)).collect(), constant: 0 };
        let (mut lo, mut hi) = (i128::from(rest.constant), i128::from(rest.constant));
        for &(var, scale) in &rest.terms {
            let bounds = self.range(var).corners(Range::only(scale), |x, y| x * y);
            (lo, hi) = (lo + bounds.lo, hi + bounds.hi);
        }
        let whole = lo.div_euclid(divisor.into());
        if whole != hi.div_euclid(divisor.into()) {
            return None;
        }
        quotient.constant = whole.try_into().ok()?;
        rest.constant = rest.constant.checked_sub(quotient.constant.checked_mul(divisor)?)?;
        Some((self.sum(&quotient), self.sum(&rest)))
    }
}
