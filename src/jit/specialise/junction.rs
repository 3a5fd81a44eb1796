//! Where paths meet (after a branch, at the top of a loop, at either end of a function) values must take one
//! form. A junction starts as the first value that reaches it and generalises to admit the others.

use std::rc::Rc;

use xtl_runtime::{Span, Storage};

use super::staged::{Operand, Staged};
use super::{Out, Specialiser, Stop};
use crate::jit::guess::Guess;
use crate::jit::ir::{ArrayType, Exit, Failure, Layout, Leaf, Range, SHORT, Type, Var, Vars};
use crate::jit::rule::Rule;

#[derive(Clone)]
pub struct Junction {
    first: Staged,
    parts: Vec<Part>,
    /// The loop that it heads, or `None` if values reach it only once.
    cycle: Option<Span>,
    /// It is the entry of a recursive function, whose depth tends to bound the lengths of its arguments.
    pub is_recursive: bool,
}

#[derive(Clone)]
struct Part {
    first: Staged,
    /// `None` for what cannot be held in a variable.
    leaf: Option<Leaf>,
    /// Unless it varies it stays `first`, and needs no variable.
    varies: bool,
    growths: u32,
    /// The range of the first value's items.
    initial: Range,
    /// What covers that and the second value's.
    second: Range,
    /// The range of its items is a guess, to be checked each time round.
    guessed: Option<Failure>,
    /// So is the range of its first extent.
    few_cells: Option<Failure>,
}

/// The most by which a counter moves in a step.
const LONGEST_STRIDE: i64 = 4;

impl Part {
    /// The types of its variables. A short array is kept as its items.
    fn types(&self) -> Vec<Type> {
        match &self.leaf {
            Some(Leaf::Array(array)) if self.varies && array.is_short() => {
                vec![array.item(); array.count().hi as usize]
            }
            Some(leaf) if self.varies => vec![leaf.ty()],
            _ => Vec::new(),
        }
    }
}

impl Junction {
    pub fn types(&self) -> Vec<Type> {
        self.parts.iter().flat_map(Part::types).collect()
    }

    /// The layout of the values that cross it, every part of which has a leaf.
    pub fn layout(&self) -> Layout {
        fn of<'p>(value: &Staged, parts: &mut impl Iterator<Item = &'p Part>) -> Layout {
            match value {
                Staged::Node(head, inner) => {
                    Layout::Node(head.clone(), inner.iter().map(|part| of(part, parts)).collect())
                }
                _ => parts.next().and_then(|part| part.leaf.clone()).map_or(Layout::Foreign, Layout::Leaf),
            }
        }
        of(&self.first, &mut self.parts.iter())
    }

    /// What has to be the same for code on the far side to stay valid.
    pub fn signature(&self) -> Vec<Option<Leaf>> {
        self.parts.iter().map(|part| part.leaf.clone().filter(|_| part.varies)).collect()
    }

    pub fn has_structure_of(&self, value: &Staged) -> bool {
        self.first.same_structure(value)
    }

    /// Whether the value can be admitted without leaving to the runtime a part that compiled code now handles.
    pub fn resembles(&self, s: &Specialiser<'_>, value: &Staged) -> bool {
        let alike = |(part, value): (&Part, &Staged)| match (&part.leaf, s.leaf(value)) {
            (Some(Leaf::Held(_)), Some(_)) | (Some(_), Some(Leaf::Held(_))) => true,
            (Some(old), Some(new)) => old.hull(&new).is_some(),
            _ => part.first.is(value),
        };
        self.has_structure_of(value) && self.parts.iter().zip(&value.leaves()).all(alike)
    }
}

/// Gives up the bounds that have moved, so that a cycle settles quickly.
fn widen(old: Range, new: Range, limit: Range) -> Range {
    let floor = if new.lo >= 0 { 0 } else { limit.lo };
    Range::new(
        if new.lo < old.lo { floor } else { old.lo },
        if new.hi > old.hi { limit.hi.max(new.hi) } else { old.hi },
    )
}

impl Specialiser<'_> {
    pub fn junction(&self, first: &Staged, cycle: Option<Span>) -> Junction {
        let part = |first: Staged| {
            let leaf = self.leaf(&first);
            let initial = leaf.as_ref().map_or(Range::ALL, |leaf| leaf.ty().range());
            Part { first, leaf, varies: false, growths: 0, initial, second: initial, guessed: None, few_cells: None }
        };
        Junction {
            first: first.clone(),
            parts: first.leaves().into_iter().map(part).collect(),
            cycle,
            is_recursive: false,
        }
    }

    /// The junction for all values like this one, if it is made of a few numbers and characters.
    pub fn form_of(&self, value: &Staged) -> Option<Junction> {
        let mut form = self.junction(value, None);
        form.parts.iter_mut().for_each(|part| part.varies = true);
        let types = form.types();
        let is_plain = form.parts.iter().all(|part| part.leaf.is_some()) && !types.iter().any(Type::is_heap);
        (is_plain && (1..=SHORT).contains(&types.len())).then_some(form)
    }

    /// Gives a variable to each part that would mean nothing on the far side, where only `outer` is in scope.
    pub fn detach(&self, junction: &mut Junction, outer: &[Staged], cells: usize) -> Out<()> {
        let outer: Vec<_> = outer.iter().flat_map(Staged::leaves).collect();
        for part in &mut junction.parts {
            let survives = match part.first {
                Staged::Cell(place) => place < cells,
                _ => self.is_portable(&part.first) || outer.iter().any(|known| known.is(&part.first)),
            };
            part.varies |= !survives;
            if part.varies && part.leaf.is_none() {
                return self.unsupported("a mutable variable or a lazy argument is passed out of its function");
            }
        }
        Ok(())
    }

    /// Generalises the junction to admit a value, and says whether that changed it.
    pub fn absorb(&mut self, junction: &mut Junction, value: &Staged) -> Out<bool> {
        if !junction.has_structure_of(value) {
            return self.unsupported("which function it gives depends on the data");
        }
        let is_swept = |leaf: &Staged| matches!(*leaf, Staged::Array(var) if self.is_computed(var) && self.b.array(var).count().hi >= Range::WORTH_NARROWING);
        let (has_arrays, mut changed) = (value.leaves().iter().any(is_swept), false);
        for (place, (part, value)) in junction.parts.iter_mut().zip(value.leaves()).enumerate() {
            let (old, new, guesses) = (part.leaf.clone(), self.leaf(&value), [part.guessed, part.few_cells]);
            if !part.varies && part.first.is(&value) {
                // It is the same variable, but another branch may know less about it.
                part.leaf = old.zip(new).and_then(|(old, new)| old.hull(&new));
                continue;
            }
            let (Some(old), Some(new)) = (old, new) else {
                return self.unsupported("a mutable variable or a lazy argument changes from call to call");
            };
            let mut new = if part.guessed.is_some() && matches!(new, Leaf::Int(_)) {
                Leaf::Int(new.ty().range().meet(Range::MODEST))
            } else {
                new
            };
            if let (Leaf::Array(old), Leaf::Array(new), Some(span)) = (&old, &mut new, junction.cycle) {
                let (before, growth) = (old.extents[0], new.extents[0].hi - old.extents[0].hi);
                if junction.is_recursive
                    && part.few_cells.is_none()
                    && before.within(Range::FEW)
                    && (1..=LONGEST_STRIDE).contains(&growth)
                {
                    part.few_cells = self.guesses.dare(span, Guess::FewCells(place));
                }
                if part.few_cells.is_some() {
                    Rc::make_mut(new).extents[0] = Range::FEW;
                }
            }
            let mut leaf =
                old.hull(&new).unwrap_or(if let Leaf::Held(_) = old { old.clone() } else { Leaf::Held(None) });
            if let Some(span) = junction.cycle.filter(|_| leaf != old) {
                leaf = self.settle(part, (span, place), [old.clone(), leaf], &value, has_arrays);
            }
            // A new guess can leave the leaf as it was, but values now have to be checked on their way in.
            changed |= !part.varies || leaf != old || guesses != [part.guessed, part.few_cells];
            (part.leaf, part.varies) = (Some(leaf), true);
        }
        Ok(changed)
    }

    /// What a part of a cycle becomes when it has grown from `old` to `grown`.
    fn settle(
        &mut self,
        part: &mut Part,
        site: (Span, usize),
        [old, grown]: [Leaf; 2],
        value: &Staged,
        has_arrays: bool,
    ) -> Leaf {
        match (&old, &grown) {
            (Leaf::Int(old), Leaf::Int(new)) => {
                part.growths += 1;
                if part.growths == 1 {
                    return grown;
                }
                // A counter of steps that each go through whole arrays stays small, and so can their lanes.
                let counts =
                    has_arrays && new.within(Range::SLIGHT) && new.hi - new.lo <= old.hi - old.lo + LONGEST_STRIDE;
                if counts && part.guessed.is_none() {
                    part.guessed = self.guesses.dare(site.0, Guess::NarrowState(site.1));
                }
                Leaf::Int(widen(*old, *new, if part.guessed.is_some() { Range::MODEST } else { Range::ALL }))
            }
            (Leaf::Array(old), Leaf::Array(new)) => {
                let longest = |axis| if axis == 0 && part.few_cells.is_some() { Range::FEW } else { Range::EXTENT };
                let extents: Vec<_> = (0..new.extents.len())
                    .map(|axis| widen(old.extents[axis], new.extents[axis], longest(axis)))
                    .collect();
                part.growths += u32::from(new.range != old.range);
                if !new.storage.is_int() {
                    return Leaf::array(new.storage, Range::of_storage(new.storage), extents);
                }
                if part.growths <= 1 {
                    part.second = new.range;
                }
                if part.growths <= 1 || new.range == old.range {
                    return Leaf::array(
                        if part.guessed.is_some() { old.storage } else { new.storage },
                        new.range,
                        extents,
                    );
                }
                if let Some((failure, range)) = self.narrow_guess([part.initial, part.second], site, new, value) {
                    part.guessed = Some(failure);
                    return Leaf::array(range.storage(), range, extents);
                }
                (part.guessed, part.initial, part.second) = (None, Range::ALL, Range::ALL);
                let range = widen(old.range, new.range, Range::ALL);
                Leaf::array(new.storage.max(range.storage()), range, extents)
            }
            _ => grown,
        }
    }

    /// A range that the items may well stay in, if checking it can be fused with computing them.
    fn narrow_guess(
        &mut self,
        [initial, before]: [Range; 2],
        site: (Span, usize),
        ty: &ArrayType,
        value: &Staged,
    ) -> Option<(Failure, Range)> {
        if !self.is_computed(value.var()?) || ty.is_short() || (ty.count().hi < Range::WORTH_NARROWING && !self.eager) {
            return None;
        }
        let as_at_first =
            (initial.constant().is_none() && initial.storage() <= Storage::I16).then(|| initial.whole_bits());
        let slight = Some(Range::SLIGHT).filter(|&slight| before.within(slight));
        let roomy = [Range::MODEST, Range::I32].into_iter().find(|&range| initial.within(range));
        let (failure, wrong) = self.guesses.make(site.0, Guess::NarrowState(site.1));
        let range = as_at_first.into_iter().chain(slight).chain(roomy).nth(wrong as usize)?;
        Some((failure, if initial.lo >= 0 && ty.range.lo >= 0 { range.meet(Range::NATURAL) } else { range }))
    }

    /// The variables that carry an admitted value across.
    pub fn pass(&mut self, junction: &Junction, value: &Staged) -> Out<Vars> {
        let mut vars = Vars::new();
        for (part, value) in junction.parts.iter().zip(value.leaves()).filter(|(part, _)| part.varies) {
            if let Some(Leaf::Held(_)) = part.leaf {
                vars.extend(self.convert(&value, Layout::Leaf(Leaf::Held(None)), Failure::Error)?.var());
                continue;
            }
            let operand = self.operand(&value).expect("only a held part admits anything else");
            if let Some(failure) = part.few_cells {
                self.b.check_range(operand.extents[0], Range::FEW, failure);
            }
            match &part.leaf {
                Some(Leaf::Array(ty)) if ty.is_short() => vars.extend(self.items(&operand)),
                Some(Leaf::Array(ty)) => vars.push(self.pass_array(operand, ty, part.guessed)?),
                leaf => {
                    if let Some((Leaf::Int(range), failure)) = leaf.clone().zip(part.guessed) {
                        self.b.check_range(operand.var, range, failure);
                    }
                    vars.push(operand.var);
                }
            }
        }
        Ok(vars)
    }

    fn pass_array(&mut self, array: Operand, ty: &ArrayType, guessed: Option<Failure>) -> Out<Var> {
        let Some(failure) = guessed.filter(|_| !self.b.range(array.var).within(ty.range)) else {
            return self.stored_as(&array, ty.storage);
        };
        self.b.fire(Rule::GuessNarrow);
        Ok(self.build_as(&array.extents, ty.storage, |b, index| {
            let item = b.at(array.var, index);
            b.check_range(item, ty.range, failure);
            item
        }))
    }

    /// The value on the far side.
    pub fn receive(&mut self, junction: &Junction, vars: &[Var]) -> Staged {
        let mut rest = vars;
        let mut leaves = junction.parts.iter().map(|part| {
            let own = rest.split_off(..part.types().len()).expect("a variable for each type");
            match &part.leaf {
                Some(Leaf::Array(ty)) if part.varies && ty.is_short() => {
                    self.b.fire(Rule::Registers);
                    Staged::Array(self.b.pack(ty.storage, &ty.constant_shape().expect("it is short"), own))
                }
                Some(leaf) if part.varies => Staged::of_leaf(leaf, own[0]),
                _ => part.first.clone(),
            }
        });
        junction.first.with_leaves(&mut leaves)
    }

    /// Parameters of the open scope for the junction, and the value that they make.
    pub fn enter(&mut self, junction: &Junction) -> (Vars, Staged) {
        let params: Vars = junction.types().into_iter().map(|ty| self.b.param(ty)).collect();
        let bundle = self.receive(junction, &params);
        (params, self.take_cells(&bundle))
    }

    /// The value after a statement whose results cross a junction, if any do.
    pub fn leave(&mut self, junction: Option<&Junction>, results: &[Var]) -> Out<Staged> {
        let bundle = self.receive(junction.ok_or(Stop::Leave(Exit::Unreachable))?, results);
        Ok(self.take_cells(&bundle))
    }

    /// A value together with the first `count` mutable variables, which cross every junction with it.
    pub fn with_cells(&self, value: Staged, count: usize) -> Staged {
        Staged::tuple(std::iter::once(value).chain(self.cells[..count].iter().cloned()))
    }

    /// The inverse of `with_cells`.
    pub fn take_cells(&mut self, bundle: &Staged) -> Staged {
        let (value, cells) = bundle.parts().split_first().expect("a bundle has its value");
        self.cells.resize(self.cells.len().max(cells.len()), Staged::unit());
        self.cells[..cells.len()].clone_from_slice(cells);
        value.clone()
    }
}
