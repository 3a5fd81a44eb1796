//! Bindings, and the statements of a whole program.

use super::Generator;
use super::term::{Bundle, Element, Form, Length, Range, Term};

impl Generator {
    pub(super) fn program(mut self) -> String {
        let mut lines = Vec::new();
        for _ in 0..self.random.between(0, 2) {
            let form = self.any_form();
            let data = self.leaf(&form);
            lines.push(self.bind(data.into()));
        }
        // Inside a function the same statements become local ones.
        let is_wrapped = self.random.percent(20);
        let (first_wrapped, outer_variables) = (lines.len(), self.variables.len());
        for _ in 0..self.random.pick(&[1, 1, 2, 2, 3, 5]) {
            self.fuel = self.random.pick(&[1, 2, 3, 5, 8, 14]);
            match self.random.below(10) {
                0..3 => {
                    lines.push(self.define(!is_wrapped));
                    for _ in 0..self.random.between(1, 3) {
                        self.fuel = 1;
                        lines.extend(self.call().map(|result| self.bind(result)));
                    }
                }
                3..8 => lines.push(self.binding()),
                _ => {
                    let shown = match self.random.below(20) {
                        0..5 => self.shapeless(),
                        5..8 => self.temptation(),
                        8..12 => self.idiom(),
                        12..15 => self.hazard(),
                        _ => self.value().text,
                    };
                    lines.push(format!("{}{shown}", if is_wrapped { "p_rint! " } else { "" }));
                }
            }
        }
        // A binding that is never shown can still fail, and is free to be fused into its readers.
        let last = self.variables.len().saturating_sub(1);
        let shown =
            |(index, _): &(usize, &Term)| *index == last || (*index >= outer_variables && self.random.percent(60));
        let mut shown: Vec<Term> =
            self.variables.iter().enumerate().filter(shown).map(|(_, term)| term.clone()).collect();
        shown.extend(self.mutables.iter().cloned());
        shown.push(Form::scalar(Element::Int).term(Range::ALL, "r_oll! 1000"));
        if is_wrapped {
            lines.insert(first_wrapped, String::from("u:m_ain := { @ ->"));
            lines.extend([Bundle::of(shown).text, String::from("}\nu:m_ain @")]);
        } else {
            lines.extend(shown.into_iter().map(|term| term.text));
        }
        let import = if self.uses_combinators { "\"c:\" u_se< \"Combinators\"\n" } else { "" };
        format!("{import}{}\n", lines.join("\n"))
    }

    /// Anything, in whatever form comes.
    fn value(&mut self) -> Bundle {
        let form = self.any_form();
        let chosen = match self.random.below(20) {
            0 | 1 => Some(self.filtered(form.element).into()),
            2..5 => Some(self.repetition(&form)),
            5 => Some(self.growth(form.element)),
            6 | 7 => self.call(),
            8 => self.trapped(&form).map(Bundle::from),
            9 => {
                let parts = self.state(&form);
                Some(self.arguments(&parts))
            }
            _ => None,
        };
        chosen.unwrap_or_else(|| self.array(&form).into())
    }

    pub(super) fn binding(&mut self) -> String {
        match self.random.below(14) {
            0 => {
                let known = self.length_beside(&Form::scalar(Element::Int));
                let least = (known.most - self.random.between(1, 4)).max(0);
                let length = self.unknown_length(least, known.most);
                self.lengths.push(length);
                format!("{length} := {} + r_oll! {}", least - 1, length.most - least + 1)
            }
            1 | 2 if self.has_effects => {
                let (form, range) = (self.any_form(), self.state_range());
                let (name, first) = (self.name("k") + "!", self.array_in(&form, range));
                self.mutables.push(form.token(range, &name));
                // A first value that is only a truth value would make the variable a Bool.
                format!("{name} := {}{first}", if form.element == Element::Int { "0 + " } else { "" })
            }
            _ => {
                let value = self.value();
                self.bind(value)
            }
        }
    }

    pub(super) fn is_named(&self, length: Length) -> bool {
        length.symbol.is_none() || self.lengths.iter().any(|known| known.symbol == length.symbol)
    }

    /// Binds a value whole, in a box or by a pattern, and names its unknown lengths.
    fn bind(&mut self, value: Bundle) -> String {
        let name = self.name("v");
        let (mut text, whole) = match self.random.below(12) {
            0 => (format!("{name} := e_nclose {value}"), Some(value.like(format_args!("d_isclose {name}")))),
            1 | 2 => (format!("{name} := {value}"), Some(Bundle { text: name, ..value.clone() })),
            _ => (String::new(), None),
        };
        let variables: Vec<Term> = match whole {
            Some(whole) => (0..whole.parts.len()).map(|index| whole.part(index)).collect(),
            None => {
                let names =
                    Bundle::of(value.parts.iter().map(|part| part.form.token(part.range, self.name("v"))).collect());
                text = format!("{names} := {value}");
                names.parts
            }
        };
        for variable in &variables {
            if let Some(&length) = variable.form.shape.first().filter(|&&length| !self.is_named(length)) {
                text += &format!("; {length} := t_ally {variable}");
                self.lengths.push(length);
            }
        }
        self.variables.extend(variables);
        text
    }
}
