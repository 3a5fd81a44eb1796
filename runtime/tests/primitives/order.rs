//! Sorting and searching against the standard library's.

use std::collections::HashMap;

use proptest::prelude::*;
use xtl_runtime::{Value, parallel};

use crate::arrays::*;
use crate::engine::{call, function};

/// Orders and matches as the language says: the zeros are equal, and NaN is last.
fn key(atom: Atom) -> Atom {
    let Value::Float(x) = atom.value() else { return atom };
    let magnitude = x.abs().to_bits() as i64;
    Atom::Int(if x < 0.0 { -magnitude } else { magnitude })
}

fn cells(model: &Model, width: usize) -> Vec<Vec<Atom>> {
    model.items.chunks(width).map(|cell| cell.iter().copied().map(key).collect()).collect()
}

fn check(items: Items, tally: usize, probes: usize, cell: &[usize]) -> Result<(), TestCaseError> {
    let (shape, width) = (|tally| [&[tally], cell].concat(), cell.iter().product());
    let (model, x) = items.both(&shape(tally));
    let pick = |indices: &[usize]| {
        let items = indices.iter().flat_map(|index| &model.items[index * width..][..width]).copied().collect();
        Ok(Model { shape: shape(indices.len()), items })
    };
    let keys = cells(&model, width);
    if items.kind != Kind::Boxes {
        let mut order: Vec<_> = (0..tally).collect();
        order.sort_by_key(|&index| &keys[index]);
        prop_assert!(call(function("s_ort"), [x.clone()]) == pick(&order), "s_ort");
        prop_assert!(
            call(function("g_rade"), [x.clone()]) == Ok(Model::ints(order.iter().map(|index| index + 1))),
            "g_rade"
        );
    }
    let first: HashMap<_, _> = keys.iter().enumerate().rev().map(|(index, key)| (key, index)).collect();
    let distinct: Vec<_> = (0..tally).filter(|&index| first[&keys[index]] == index).collect();
    prop_assert!(call(function("u_nique"), [x.clone()]) == pick(&distinct), "u_nique");

    // Half the probes are keys, which random wide items would never be.
    let mut sought = items.again().model(&shape(probes));
    let copies = sought.items.chunks_mut(width).step_by(2).zip(model.items.chunks(width).rev());
    copies.for_each(|(probe, key)| probe.copy_from_slice(key));
    let found: Vec<_> =
        cells(&sought, width).iter().map(|probe| first.get(probe).map_or(tally, |&index| index) + 1).collect();
    prop_assert!(call(function("i_ndexOf"), [x.clone(), sought.value()]) == Ok(Model::ints(found.clone())), "i_ndexOf");
    if cell.is_empty() {
        let present = Model::ints(found.iter().map(|&position| usize::from(position <= tally)));
        prop_assert!(call(function("m_ember?"), [sought.value(), x]) == Ok(present), "m_ember?");
    }
    Ok(())
}

fn cell_shapes() -> impl Strategy<Value = Vec<usize>> {
    prop_oneof![3 => Just(vec![]), 1 => proptest::collection::vec(1..5usize, 1..3)]
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(1000))]

    #[test]
    fn short_arrays(items in items(all_kinds()), tally in lengths(), probes in lengths(), cell in cell_shapes()) {
        check(items, tally, probes, &cell)?;
    }
}

proptest! {
    #![proptest_config(ProptestConfig { max_shrink_iters: 20, ..ProptestConfig::with_cases(40) })]

    #[test]
    fn arrays_beyond_the_cache(items in items(number_kinds()), tally in 30_000..150_000usize, probes in 0..70_000usize, threads in 1..9usize) {
        parallel::set_threads(threads);
        check(items, tally, probes, &[])?;
    }

    #[test]
    fn rows_on_threads(items in items(prop_oneof![number_kinds(), Just(Kind::Chars)].boxed()), width in 1..600usize, threads in 1..4usize) {
        parallel::set_threads(threads);
        let (model, x) = items.both(&[20_000 / width, width]);
        for name in ["s_ort", "g_rade"] {
            let row = |row: &[Atom]| call(function(name), [Model::vector(row.to_vec()).value()]).unwrap().items;
            let expected = Model { shape: model.shape.clone(), items: model.items.chunks(width).flat_map(row).collect() };
            prop_assert!(call(function("r_ank"), [function(name), Value::Int(1), x.clone()]) == Ok(expected), "{name}");
        }
    }
}
