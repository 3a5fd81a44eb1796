//! The structural functions, along every axis, against index arithmetic.

use proptest::prelude::*;
use xtl_runtime::{Value, parallel};

use crate::arrays::*;
use crate::engine::{along, call, function};

/// The array whose slices along the axis are those of `x` at these indices.
fn slices(x: &Model, axis: usize, indices: &[usize]) -> Outcome {
    let mut shape = x.shape.clone();
    shape[axis] = indices.len();
    Ok(Model::tabulate(shape, |mut index| {
        index[axis] = indices[index[axis]];
        x.at(&index)
    }))
}

fn random_below(limit: usize, count: usize, seed: u64) -> Vec<usize> {
    let mut generator = xtl_runtime::system::Generator::new(seed);
    (0..count).map(|_| generator.roll(limit as u64) as usize - 1).collect()
}

fn positions(indices: &[usize]) -> Value {
    Model::ints(indices.iter().map(|index| index + 1)).value()
}

fn check_rearrangements(items: Items, shape: &[usize], axis: usize, n: i64) -> Result<(), TestCaseError> {
    let ((model, x), len) = (items.both(shape), shape[axis]);
    let check = |name, left: Value, indices: Vec<usize>| {
        prop_assert_eq!(along(axis, function(name), [left, x.clone()]), slices(&model, axis, &indices), "{}", name);
        Ok(())
    };
    let count = (n.unsigned_abs() as usize).min(len);
    let (taken, left) = if n < 0 { (len - count..len, 0..len - count) } else { (0..count, count..len) };
    check("t_ake", Value::Int(count as i64 * n.signum()), taken.collect())?;
    check("d_rop", Value::Int(n), left.collect())?;
    check("o_-", Value::Int(n), (0..len).map(|index| (index as i64 + n).rem_euclid(len as i64) as usize).collect())?;
    let picks = random_below(len, if len == 0 { 0 } else { (count * 7) % (2 * len) }, items.seed);
    check("s_elect", positions(&picks), picks)?;
    for limit in [2, 3, 12] {
        let counts = random_below(limit, len, items.seed);
        let repeated = counts.iter().enumerate().flat_map(|(index, &count)| vec![index; count]).collect();
        check("r_eplicate", Model::ints(counts).value(), repeated)?;
    }
    check("r_eplicate", Value::Int(2), (0..2 * len).map(|index| index / 2).collect())?;
    let backwards: Vec<_> = (0..len).rev().collect();
    prop_assert_eq!(along(axis, function("r_ev"), [x.clone()]), slices(&model, axis, &backwards));

    let mut places: Vec<_> = (0..shape.len()).collect();
    places.rotate_left(count % shape.len());
    places.swap(0, axis);
    let mut permuted = shape.to_vec();
    places.iter().zip(shape).for_each(|(&place, &length)| permuted[place] = length);
    let expected =
        Model::tabulate(permuted, |index| model.at(&places.iter().map(|&place| index[place]).collect::<Vec<_>>()));
    prop_assert_eq!(call(function("t_ranspose"), [positions(&places), x]), Ok(expected));
    Ok(())
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(600))]

    #[test]
    fn rearranging(items in items(all_kinds()), (shape, axis) in shapes(), n in -80..80i64) {
        check_rearrangements(items, &shape, axis, n)?;
    }

    #[test]
    fn joining(x in items(all_kinds()), y in items(all_kinds()), (shape, axis) in shapes(), added in 0..20usize) {
        let mut other = shape.clone();
        other[axis] = added;
        let ((left, x), (right, y)) = (x.both(&shape), y.both(&other));
        other[axis] += shape[axis];
        let expected = Model::tabulate(other, |mut index| {
            let Some(beyond) = index[axis].checked_sub(shape[axis]) else { return left.at(&index) };
            index[axis] = beyond;
            right.at(&index)
        });
        prop_assert_eq!(along(axis, function("c_at"), [x, y]), Ok(expected));
    }

    #[test]
    fn amending(old in items(all_kinds()), new in items(all_kinds()), (shape, axis) in shapes(), count in 0..9usize) {
        prop_assume!(shape[axis] > 0);
        let picks = random_below(shape[axis], count, old.seed);
        let mut cells = shape.clone();
        cells.remove(axis);
        cells.insert(0, count);
        let ((before, x), (given, cells)) = (old.both(&shape), new.both(&cells));
        let expected = Model::tabulate(shape, |mut index| {
            let Some(last) = picks.iter().rposition(|&pick| pick == index[axis]) else { return before.at(&index) };
            index.remove(axis);
            index.insert(0, last);
            given.at(&index)
        });
        let change = Value::tuple([positions(&picks), cells]).unwrap();
        prop_assert_eq!(along(axis, function("a_mend"), [x.clone(), change]), Ok(expected));
        prop_assert_eq!(outcome(Ok(x)), Ok(before));
    }

    #[test]
    fn reshaping(items in items(all_kinds()), len in lengths(), (shape, _) in shapes()) {
        let (model, x) = items.both(&[len + 1]);
        let cycled = model.items.iter().copied().cycle().take(shape.iter().product()).collect();
        let lengths = Model::ints(shape.clone()).value();
        prop_assert_eq!(call(function("r_eshape"), [lengths, x]), Ok(Model { shape, items: cycled }));
    }

    #[test]
    fn positions_of_ones(len in lengths(), sparseness in 1..300usize, seed: u64) {
        let mask: Vec<_> = random_below(sparseness, len, seed).into_iter().map(|n| usize::from(n == 0)).collect();
        let expected = Model::ints((1..=len).filter(|position| mask[position - 1] == 1));
        prop_assert_eq!(call(function("w_here"), [Model::ints(mask).value()]), Ok(expected));
    }
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(8))]

    #[test]
    fn rearranging_on_threads(items in items(number_kinds()), rows in 3..900usize, axis in 0..2usize, n in -900..900i64, threads in 1..9usize) {
        parallel::set_threads(threads);
        check_rearrangements(items, &[rows, 300_000 / rows], axis, n)?;
    }
}
