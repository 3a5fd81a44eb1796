//! The loops of the scalar functions against the same functions on one item at a time.

use proptest::prelude::*;
use xtl_runtime::{Builtin, Entry, Value, scalar};

use crate::arrays::*;

fn itemwise(len: usize, item: impl Fn(usize) -> xtl_runtime::Result<Value>) -> Outcome {
    let atoms: Result<Vec<_>, _> = (0..len).map(|index| item(index).map(|scalar| Atom::of(&scalar))).collect();
    atoms.map(Model::vector).map_err(|error| error.code.to_string())
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(1500))]

    #[test]
    fn two_arguments(x in items(all_kinds()), y in items(number_kinds()), alike: bool, len in lengths(), scalar_side in 0..4) {
        let y = if alike { x.again() } else { y };
        let shape = |side| if scalar_side == side { vec![] } else { vec![len] };
        let ((left, x), (right, y)) = (x.both(&shape(0)), y.both(&shape(1)));
        let item = |model: &Model, index: usize| model.items[index * model.shape.len()].value();
        for builtin in Builtin::ALL {
            if let Entry::Binary(op) = builtin.entry() {
                let expected = itemwise(len, |index| scalar::binary(op, item(&left, index), item(&right, index)));
                prop_assert_eq!(outcome(scalar::binary(op, x.clone(), y.clone())), expected, "{:?}", op);
            }
        }
    }

    #[test]
    fn one_argument(x in items(all_kinds()), len in lengths()) {
        let (model, x) = x.both(&[len]);
        for builtin in Builtin::ALL {
            if let Entry::Unary(op) = builtin.entry() {
                let expected = itemwise(len, |index| scalar::unary(op, model.items[index].value()));
                prop_assert_eq!(outcome(scalar::unary(op, x.clone())), expected, "{:?}", op);
            }
        }
    }
}
