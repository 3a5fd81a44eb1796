//! Printing and reading numbers against the standard library, and rolls against the generator.

use proptest::prelude::*;
use xtl_runtime::system::{self, Generator, Host};
use xtl_runtime::{Value, parallel, text};

use crate::arrays::*;

proptest! {
    #![proptest_config(ProptestConfig::with_cases(40))]

    #[test]
    fn a_matrix_prints_in_columns_and_reads_back(items in items(number_kinds()), rows in 1..200usize, columns in 1..200usize, threads in 1..4usize) {
        parallel::set_threads(threads);
        let (model, x) = items.both(&[rows, columns]);
        let word = |atom: &Atom| match atom.value() {
            Value::Float(x) => format!("{x}{}", if x.fract() == 0.0 { ".0" } else { "" }),
            other => other.as_int().unwrap().to_string(),
        };
        let words: Vec<_> = model.items.iter().map(word).collect();
        let widths: Vec<_> = (0..columns).map(|column| words[column..].iter().step_by(columns).map(String::len).fold(0, usize::max)).collect();
        let line = |row: &[String]| row.iter().zip(&widths).map(|(word, &width)| format!("{word:>width$}")).collect::<Vec<_>>().join(" ");
        prop_assert!(x.to_string() == words.chunks(columns).map(line).collect::<Vec<_>>().join("\n"));
        let floats = Model::vector(words.iter().map(|word| Atom::of(&Value::Float(word.parse().unwrap()))));
        prop_assert!(outcome(text::format(x).and_then(text::numbers)) == Ok(floats));
    }
}

proptest! {
    #[test]
    fn rolling_an_array_rolls_each_item_in_turn(bits in 0..63u32, len in lengths(), seed: u64) {
        let (model, sides) = Items { kind: Kind::Ints(1, bits), seed, storage: xtl_runtime::Storage::I8 }.both(&[len]);
        let (mut host, mut generator) = (Host::standard(), Generator::new(seed));
        host.generator = generator;
        let roll = |atom: &Atom| generator.roll(atom.value().as_int().unwrap() as u64) as usize;
        prop_assert_eq!(outcome(system::roll(&mut host, &mut [sides])), Ok(Model::ints(model.items.iter().map(roll))));
        prop_assert_eq!(host.generator.draw(), generator.draw());
    }
}
