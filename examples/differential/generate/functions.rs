//! Named functions, recursive or not, and their calls.

use super::Generator;
use super::term::{Bundle, Element, Form, Length, Range, Term, joined};

#[derive(Clone)]
pub struct Function {
    name: String,
    parameters: Vec<Bundle>,
    /// A length in the first parameter that may differ from call to call.
    own_length: Option<Length>,
    /// The greatest first argument of a recursive function.
    depth: Option<i64>,
    result: Bundle,
    /// The work of its heaviest operation, in one call.
    work: i64,
}

impl Generator {
    /// Defines a function for later code to call, and gives the definition.
    pub(super) fn define(&mut self, is_top_level: bool) -> String {
        let name = self.name(if is_top_level { "u:f_" } else { "f_" });
        let outer_peak = std::mem::take(&mut self.peak_work);
        let (mut function, text) = match self.random.below(10) {
            0 | 1 => self.itemwise_function(name),
            2..5 => self.plain_function(name),
            _ => self.recursive_function(name, is_top_level),
        };
        function.work = std::mem::replace(&mut self.peak_work, outer_peak) / self.repeats;
        self.functions.push(function);
        text
    }

    fn function(name: String, parameters: Vec<Bundle>, result: Bundle, body: &str) -> (Function, String) {
        let text = format!("{name} := {{ {} -> {body} }}", joined(&parameters, " "));
        (Function { name, parameters, own_length: None, depth: None, result, work: 0 }, text)
    }

    /// A function that can be given arrays of any shape.
    fn itemwise_function(&mut self, name: String) -> (Function, String) {
        let parameters: Vec<Term> = (0..self.random.between(1, 2))
            .map(|_| {
                let (element, range) = (self.element(), self.state_range());
                self.parameter(&Form::new(element, &[Length::ANY_SHAPE]), range)
            })
            .collect();
        let goal = parameters[0].form.of(self.element());
        let outer = self.variables.clone();
        self.variables.retain(|variable| !variable.form.is_any_shape());
        let body = self.scoped(&parameters, 1, |this| this.array_using(&goal, &parameters));
        self.variables = outer;
        Self::function(name, parameters.into_iter().map(Bundle::from).collect(), body.clone().into(), &body.text)
    }

    fn plain_function(&mut self, name: String) -> (Function, String) {
        let mut forms: Vec<Form> = (0..self.random.between(1, 4)).map(|_| self.any_form()).collect();
        let typical = forms[0].shape.first().copied().filter(|_| self.random.percent(70));
        let own_length = typical.map(|typical| self.unknown_length(typical.least.min(1), typical.most));
        if let (Some(typical), Some(own)) = (typical, own_length) {
            let lengths = forms.iter_mut().flat_map(|form| &mut form.shape);
            lengths.filter(|length| **length == typical).for_each(|length| *length = own);
        }
        let parameters: Vec<Term> = (forms.iter())
            .map(|form| {
                let range = self.state_range();
                self.parameter(form, range)
            })
            .collect();
        let body = self.scoped(&parameters, 1, |this| {
            this.lengths.extend(own_length);
            let goal = this.any_form();
            this.body(&goal, &parameters)
        });
        let measure = own_length.map_or(String::new(), |length| format!("{length} := t_ally {}; ", parameters[0]));
        let lazily = |parameter: Term| {
            let text = format!("{}{parameter}", if self.random.percent(8) { "~" } else { "" });
            Bundle { text, parts: vec![parameter] }
        };
        let parameters = parameters.into_iter().map(lazily).collect();
        let (function, text) = Self::function(name, parameters, body.clone().into(), &format!("{measure}{body}"));
        (Function { own_length, ..function }, text)
    }

    /// A function that counts its first argument down to zero.
    fn recursive_function(&mut self, name: String, is_top_level: bool) -> (Function, String) {
        let first = self.any_form();
        let state = self.state(&first);
        let branches = self.random.pick(&[0, 0, 1, 1, 2]);
        let calls = self.trip_count(state.most_items());
        let depth = if branches == 2 { i64::from((calls + 1).ilog2()) } else { calls };
        let counter = self.parameter(&Form::scalar(Element::Int), Range::new(0, depth));
        // The parts are one tuple, or curried.
        let is_curried = self.random.percent(50);
        let split = |state: &Bundle| match is_curried {
            true => state.parts.iter().cloned().map(Bundle::from).collect(),
            false => vec![state.clone()],
        };
        let partner = (is_top_level && self.random.percent(15)).then(|| self.name("u:f_"));
        let recurse = |this: &mut Self| {
            let next = split(&this.next_state(&state));
            let arguments = [format!("({counter} - 1)")].into_iter().chain(next.into_iter().map(|part| part.text));
            this.application(partner.as_ref().unwrap_or(&name), &arguments.collect::<Vec<_>>())
        };
        let in_scope = [std::slice::from_ref(&counter), &state.parts[..]].concat();
        let (result, base, step) = self.scoped(&in_scope, calls, |this| match branches {
            0 => {
                let step = this.block(|this| if this.random.percent(85) { recurse(this) } else { state.text.clone() });
                (Self::final_state(&state), state.text.clone(), step)
            }
            _ if this.random.percent(30) => this.joining_recursion(branches, calls, recurse),
            _ => this.combining_recursion(branches, recurse),
        });
        let parameters = [vec![counter.clone().into()], split(&state)].concat();
        let relay = partner.as_ref().map_or(String::new(), |partner| {
            let arguments: Vec<String> = parameters.iter().map(Bundle::to_string).collect();
            format!("\n{partner} := {{ {} -> {} }}", arguments.join(" "), self.application(&name, &arguments))
        });
        let (function, text) = Self::function(name, parameters, result, &format!("{counter} <= 0 ? {base}; {step}"));
        (Function { depth: Some(depth), ..function }, text + &relay)
    }

    /// The result, base case and step of a recursion that computes with the results of its calls.
    fn combining_recursion(
        &mut self,
        branches: i64,
        recurse: impl Fn(&mut Self) -> String,
    ) -> (Bundle, String, String) {
        let (form, range) = (self.any_form(), self.state_range());
        let base = self.array_in(&form, range);
        let results: Vec<Term> = (0..branches).map(|_| self.parameter(&form, range)).collect();
        let calls: String = results.iter().map(|result| format!("{result} := {}; ", recurse(self))).collect();
        let step = self.scoped(&results, 1, |this| this.block(|this| this.next_state(&results[0].clone().into()).text));
        (Self::final_state(&results[0].clone().into()), base.text, calls + &step)
    }

    /// The same for a recursion that joins them.
    fn joining_recursion(
        &mut self,
        branches: i64,
        calls: i64,
        recurse: impl Fn(&mut Self) -> String,
    ) -> (Bundle, String, String) {
        let cell: Vec<Length> = (0..self.random.below(2)).map(|_| Length::fixed(self.random.between(1, 3))).collect();
        let cell = Form::new(self.element(), &cell);
        let [base, piece] = [0, 1].map(|least| {
            let count = Length::fixed(least + self.random.between(0, 1));
            self.array(&cell.spliced(0, 0, &[count]))
        });
        let mut pieces: Vec<String> = (0..branches).map(|_| recurse(self)).collect();
        pieces.insert(self.random.below(pieces.len() + 1), piece.text);
        let form = cell.spliced(0, 0, &[self.unknown_length(0, 3 * calls + 3)]);
        (form.token(base.range.union(piece.range), "").into(), base.text, pieces.join(" c_at "))
    }

    /// A curried call, in one of its spellings.
    fn application(&mut self, function: &str, arguments: &[String]) -> String {
        match arguments {
            [only] => format!("({function} {only})"),
            [left, right] if self.random.percent(85) => format!("({left} {function} {right})"),
            [left, right, rest @ ..] if !rest.is_empty() && self.random.percent(70) => {
                self.application(&format!("({left} {function} {right})_"), rest)
            }
            [first, rest @ ..] if self.random.percent(50) => self.application(&format!("({function} {first})_"), rest),
            [first, rest @ ..] => {
                let partial = self.name("g_");
                format!("({{ @ -> {partial} := {function} {first}; {} }} @)", self.application(&partial, rest))
            }
            [] => unreachable!("every function has a parameter"),
        }
    }

    /// A call of some function in scope. Lengths in its result may be ones that no variable holds.
    pub(super) fn call(&mut self) -> Option<Bundle> {
        let room = self.room(1).max(8);
        let function = self.random.recent(self.functions.iter().filter(|function| function.work <= room))?;
        self.peak_work = self.peak_work.max(self.repeats * function.work);
        let any_shape = self.any_form().shape;
        let given = function.own_length.map(|own| {
            let known = self.lengths.iter().filter(|length| own.least <= length.least && length.most <= own.most);
            let known = self.random.recent(known).filter(|_| self.random.percent(60));
            known.unwrap_or_else(|| Length::fixed(self.random.between(own.least, own.most)))
        });
        let instantiate = |bundle: &Bundle| {
            let mut bundle = bundle.clone();
            for form in bundle.parts.iter_mut().map(|part| &mut part.form) {
                if form.is_any_shape() {
                    form.shape.clone_from(&any_shape);
                }
                for length in &mut form.shape {
                    if let (Some(own), Some(given)) = (function.own_length, given)
                        && length.symbol == own.symbol
                    {
                        *length = given.plus(length.offset);
                    }
                }
            }
            bundle
        };
        let argument = |(index, parameter)| match (index, function.depth) {
            (0, Some(depth)) => self.bounded(depth).text,
            _ => self.arguments(&instantiate(parameter)).text,
        };
        let arguments: Vec<String> = function.parameters.iter().enumerate().map(argument).collect();
        let mut result = Bundle { text: self.application(&function.name, &arguments), ..instantiate(&function.result) };
        for length in result.parts.iter_mut().flat_map(|part| &mut part.form.shape) {
            if !self.is_named(*length) {
                *length = self.unknown_length(length.least, length.most);
            }
        }
        Some(result)
    }

    pub(super) fn call_result(&mut self, goal: &Form) -> Option<Term> {
        let result = self.call()?;
        let part = result.part(self.random.below(result.parts.len()));
        Some(self.adapt(part, goal))
    }
}
