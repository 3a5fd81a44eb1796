//! The loops for built-in operands against the calls that define them.

use proptest::prelude::*;
use proptest::sample::select;
use xtl_runtime::{Range, Value};

use crate::arrays::*;
use crate::engine::{along, call, function, hidden};

fn operands() -> impl Strategy<Value = &'static str> {
    select(&["+", "+", "+", "-", "*", "/", "m_ax", "m_in", "&", "|", "=", "!=", "<", "d_iv", "m_od"][..])
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(2000))]

    #[test]
    fn reductions(op in operands(), items in items(number_kinds()), (shape, axis) in shapes()) {
        prop_assume!(shape[axis] > 0);
        let reduce = |operand| along(axis, function("r_/"), [operand, items.both(&shape).1]);
        prop_assert_eq!(reduce(function(op)), reduce(hidden(op)));
    }

    #[test]
    fn windows(op in operands(), items in items(number_kinds()), (shape, axis) in shapes(), n in 1..40i64, sign in select(&[-1, 1][..])) {
        let n = Value::Int(sign * (1 + n % (shape[axis] as i64 + 2)));
        let fold = |operand| along(axis, function("n_wise"), [operand, n.clone(), items.both(&shape).1]);
        prop_assert_eq!(fold(function(op)), fold(hidden(op)));
    }

    #[test]
    fn scans(op in operands(), items in items(number_kinds()), (shape, axis) in shapes()) {
        prop_assume!(shape[axis] < 200);
        let scan = |operand| along(axis, function("s_\\"), [operand, items.both(&shape).1]);
        prop_assert_eq!(scan(function(op)), scan(hidden(op)));
    }

    #[test]
    fn running_sums_on_threads(len in prop_oneof![20 => 2..9usize, 1 => 65_530..70_000usize], bits in 0..40u32, threads in 1..9usize) {
        xtl_runtime::parallel::set_threads(threads);
        let items: Vec<i64> = (0..len as i64).map(|n| (n * n % 101 - 50) << bits).collect();
        let sums: Vec<_> = items.iter().scan(0, |total, n| { *total += n; Some(*total) }).collect();
        prop_assert_eq!(call(function("s_\\"), [function("+"), Value::ints(&items).unwrap()]), outcome(Value::ints(&sums)));
    }

    #[test]
    fn tables(op in prop_oneof![operands(), select(&["l_eft", "r_ight"][..])], items in items(number_kinds()), long in lengths(), short in 0..6usize, tall: bool) {
        let (rows, columns) = if tall { (long, short) } else { (short, long) };
        let table = |operand| call(function("t_able"), [operand, items.both(&[rows]).1, items.again().both(&[columns]).1]);
        prop_assert_eq!(table(function(op)), table(hidden(op)));
    }

    #[test]
    fn inner_products((fold, pair) in prop_oneof![Just(("+", "*")), (operands(), operands())], items in items(number_kinds()), rows in 0..11usize, depth in 1..40usize, columns in 0..30usize) {
        let (x, y) = (items.both(&[rows, depth]).1, items.again().both(&[depth, columns]).1);
        let inner = |operand: fn(&str) -> Value| call(function("i_nner"), [operand(pair), operand(fold), x.clone(), y.clone()]);
        prop_assert_eq!(inner(function), inner(hidden));
    }

    #[test]
    fn sums_of_ranges(start: i64, step: i64, scale in 11..40u32, len in 1024..1100usize) {
        let range = Range { start: start >> (scale - 3), step: step >> (scale + 5), len };
        let sum = |x| call(function("r_/"), [function("+"), x]);
        prop_assert_eq!(sum(range.into_value().unwrap()), sum(range.to_array().unwrap().into()));
    }
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(12))]

    #[test]
    fn windows_on_threads(op in select(&["+", "-", "m_ax"][..]), seed: u64, rows in prop_oneof![2..9usize, 9..2000usize, 20_000..90_000usize], axis in 0..2usize, threads in 1..9usize) {
        xtl_runtime::parallel::set_threads(threads);
        let x = Items { kind: Kind::Floats, seed, storage: xtl_runtime::Storage::I8 }.both(&[rows, 400_000 / rows]).1;
        let reduce = |operand| along(axis, function("r_/"), [operand, x.clone()]);
        prop_assert!(reduce(function(op)) == reduce(hidden(op)));
        let pairs = |operand| along(axis, function("n_wise"), [operand, Value::Int(-2), x.clone()]);
        prop_assert!(pairs(function(op)) == pairs(hidden(op)));
    }
}

#[test]
fn a_float_scan_runs_on_from_its_exact_prefixes() {
    let items = Items { kind: Kind::Floats, seed: 7, storage: xtl_runtime::Storage::I8 };
    for (shape, axis) in [([1100, 3], 0), ([3, 1100], 1)] {
        let (model, x) = items.both(&shape);
        let expected = Model::tabulate(shape.to_vec(), |index| {
            let item =
                |at| model.at(&if axis == 0 { [at, index[1]] } else { [index[0], at] }).value().as_float().unwrap();
            let exact = (0..=index[axis].min(1023)).rev().map(item).reduce(|sum, x| x + sum).unwrap();
            Atom::Float((1024..=index[axis]).map(item).fold(exact, |sum, x| sum + x).to_bits())
        });
        assert_eq!(along(axis, function("s_\\"), [function("+"), x]), Ok(expected));
    }
}
