//! Spells nests and updates out as allocations, counted loops, loads and stores.

use std::rc::Rc;

use smallvec::smallvec;
use xtl_runtime::Span;

use crate::jit::build::{Builder, Flow, Rewrite, reduced};
use crate::jit::ir::{Access, Binary, Effects, Exit, For, Nest, Op, Output, Range, Stmt, Type, Var, Vars};
use crate::jit::rule::Rule;

/// A loop of fewer steps is not worth watching for a state that has stopped changing.
const FEWEST_WATCHED_STEPS: i64 = 32;

pub fn run(b: &mut Builder) {
    b.unit.is_lowered = true;
    Lowerer(b).run();
}

struct Lowerer<'b>(&'b mut Builder);

/// A nest that is being lowered.
struct Plan<'s> {
    stmt: &'s Stmt,
    nest: &'s Nest,
    extents: Vars,
    /// The length of each loop. The last may stand for several axes.
    lengths: Vars,
    /// For each output, its array or its start.
    targets: Vars,
}

impl Rewrite for Lowerer<'_> {
    fn builder(&mut self) -> &mut Builder {
        self.0
    }

    fn stmt(&mut self, stmt: &Rc<Stmt>) -> Flow {
        let (args, b) = (self.0.images(&stmt.args), &mut *self.0);
        Ok(match &stmt.op {
            Op::At | Op::Item => {
                let extents = b.extents(args[0]);
                let offset = if stmt.op == Op::At { b.offset(&extents, &args[1..]) } else { args[1] };
                let (access, base) = (access(b, args[0]), b.data(args[0]));
                // Only the offset counts: it may be one from outside the branch that keeps the index in bounds.
                let inside = b.has_item(args[0], offset);
                smallvec![b.read(Op::Load(access), smallvec![args[0], base, offset], inside)]
            }
            Op::Nest(nest) => self.nest(stmt, nest, &args),
            Op::Join if let Some(short) = args.iter().rposition(|&part| b.array(part).is_short()) => {
                b.fire(Rule::EditInPlace);
                smallvec![append(b, args[1 - short], args[short], short == 0, b.ty(stmt.results[0]).clone())]
            }
            Op::Update(span) => {
                b.fire(Rule::EditInPlace);
                let array = b.add(
                    Op::Unique,
                    smallvec![args[0]],
                    Vec::new(),
                    &[b.ty(stmt.results[0]).clone()],
                    Effects::empty(),
                )[0];
                self.update(stmt, *span, array, &args[1..], &mut Vars::new());
                smallvec![array]
            }
            _ => return self.copy(stmt),
        })
    }
}

fn access(b: &Builder, array: Var) -> Access {
    Access { storage: b.array(array).storage, displacement: 0 }
}

fn store(b: &mut Builder, array: Var, offset: Var, item: Var) {
    let (access, base) = (access(b, array), b.data(array));
    b.add(Op::Store(access), smallvec![array, base, offset, item], Vec::new(), &[], Effects::STORES);
}

/// A join that stores a few items straight into the spare room of an array.
fn append(b: &mut Builder, long: Var, short: Var, in_front: bool, ty: Type) -> Var {
    let (cells, items) = (b.array(short).extents[0].lo as usize, b.array(short).count().lo as usize);
    let extents = b.extents(long);
    let first = if in_front { b.int(0) } else { b.product(&extents) };
    let (data, places) = (b.data(short), 0..items as i64);
    let load = |place| {
        let place = b.int(place);
        b.known_item(short, place, false)
            .unwrap_or_else(|| b.read(Op::Load(access(b, short)), smallvec![short, data, place], true))
    };
    let added: Vec<_> = places.map(load).collect();
    let array = b.add(Op::Grow { cells, items, in_front }, smallvec![long], Vec::new(), &[ty], Effects::empty())[0];
    for (place, item) in (0..).zip(added) {
        let offset = b.add_constant(first, place);
        store(b, array, offset, item);
    }
    array
}

fn close_for(
    b: &mut Builder,
    each: For,
    length: Var,
    starts: &[Var],
    params: Vars,
    exit: Exit,
    effects: Effects,
) -> Vars {
    let types: Vec<_> = params[1..].iter().map(|&param| b.ty(param).clone()).collect();
    let (zero, body) = (b.int(0), b.close(params, exit));
    b.add(Op::For(Rc::new(each)), [&[zero, length], starts].concat().into(), vec![body], &types, effects)
}

impl Lowerer<'_> {
    fn update(&mut self, stmt: &Stmt, span: Span, array: Var, extents: &[Var], index: &mut Vars) -> Exit {
        let Some(&length) = extents.get(index.len()) else {
            let stored = self.inline(&stmt.blocks[0], index).map(|change| store(self.0, array, change[0], change[1]));
            return stored.map_or_else(|exit| exit, |()| Exit::Yield(Vars::new()));
        };
        let params = self.0.open_nest(&[length]);
        index.push(params[0]);
        // Lanes store in order, so the innermost loop may have them even if two positions are the same.
        let reductions = (index.len() == extents.len() && !stmt.effects.intersects(Effects::BARRIER)).then(Vec::new);
        let exit = self.update(stmt, span, array, extents, index);
        let each = For { backward: false, reductions, shareable: false, may_settle: false, spans: vec![span] };
        close_for(self.0, each, length, &[], params, exit, Effects::empty());
        Exit::Yield(Vars::new())
    }

    fn nest(&mut self, stmt: &Stmt, nest: &Nest, args: &[Var]) -> Vars {
        let (extents, mut starts) = (Vars::from(&args[..nest.rank]), args[nest.rank..].iter());
        let target = |(output, &result): (&Output, &Var)| match output {
            Output::Array(_) => {
                self.0.add(Op::Allocate, extents.clone(), Vec::new(), &[self.0.ty(result).clone()], Effects::empty())[0]
            }
            _ => *starts.next().expect("a start"),
        };
        let targets: Vars = nest.outputs.iter().zip(&stmt.results).map(target).collect();
        let flat = self.first_flat_axis(stmt, &extents);
        let lengths = extents[..flat].iter().copied().chain([self.0.product(&extents[flat..])]).collect();
        let plan = Plan { stmt, nest, extents, lengths, targets };
        let starts: Vars = plan.started().map(|place| plan.targets[place]).collect();
        let mut totals = self.level(&plan, &mut Vars::new(), &starts).unwrap_or(starts).into_iter();
        let result =
            |(output, &target)| if let &Output::Array(_) = output { target } else { totals.next().expect("a total") };
        nest.outputs.iter().zip(&plan.targets).map(result).collect()
    }

    /// The axis from which on the indices only address arrays of the same lengths, so that one loop does for all.
    fn first_flat_axis(&mut self, stmt: &Stmt, extents: &[Var]) -> usize {
        let (body, rank) = (&stmt.blocks[0], extents.len());
        let mut reads = Vec::new();
        body.walk(&mut |stmt| reads.extend((stmt.op == Op::At).then_some(stmt)));
        let outer = body.free_vars();
        for axis in 0..rank - 1 {
            let (indices, mut uses) = (&body.params[axis..rank], 0);
            body.each_use(&mut |var| uses += usize::from(indices.contains(&var)));
            let is_flat = |read: &&&Rc<Stmt>| {
                read.args[1..].ends_with(indices)
                    && outer.contains(&read.args[0])
                    && self.0.extents(self.0.image(read.args[0])).ends_with(&extents[axis + 1..])
            };
            if reads.iter().filter(is_flat).count() * indices.len() == uses {
                self.0.fire(Rule::Flatten);
                return axis;
            }
        }
        rank - 1
    }

    /// The loops from the one after `index` inward. Takes and gives a value for each output that has a start.
    fn level(&mut self, plan: &Plan<'_>, index: &mut Vars, starts: &[Var]) -> Flow {
        let Some(&length) = plan.lengths.get(index.len()) else { return self.step(plan, index, starts) };
        let count = plan.lengths[index.len()..]
            .iter()
            .fold(1i64, |count, &length| count.saturating_mul(self.0.range(length).hi));
        let mut params = self.0.open_nest(&[length]);
        index.push(params[0]);
        let mut inner_starts = Vars::new();
        for place in plan.started() {
            let mut ty = self.0.ty(plan.stmt.results[place]).clone();
            if let (Output::Reduce(op), Some(&item)) =
                (plan.nest.outputs[place], plan.stmt.blocks[0].exit.vars().get(place))
            {
                ty = Type::Int(
                    reduced(op, self.0.range(plan.targets[place]), self.0.ty(item).range(), count).meet(ty.range()),
                );
            }
            params.push(self.0.param(ty));
            // Each level of a reduction starts afresh, so that inner totals stay narrow.
            inner_starts.push(if plan.nest.outputs[place] == Output::Carry {
                params[params.len() - 1]
            } else {
                plan.targets[place]
            });
        }
        let exit = match self.level(plan, index, &inner_starts) {
            Ok(inner) => {
                let combine = |((place, item), &total): ((usize, Var), &Var)| match plan.nest.outputs[place] {
                    Output::Reduce(op) => {
                        let sum = self.0.binary(op, total, item);
                        self.0.assert_range(sum, self.0.ty(total).range())
                    }
                    _ => item,
                };
                Exit::Yield(plan.started().zip(inner).zip(&params[1..]).map(combine).collect())
            }
            Err(exit) => exit,
        };
        let each = self.describe(plan, length);
        Ok(close_for(self.0, each, length, starts, params, exit, plan.stmt.own_effects & Effects::UNBOUNDED))
    }

    fn describe(&mut self, plan: &Plan<'_>, length: Var) -> For {
        let (stmt, nest) = (plan.stmt, plan.nest);
        let is_independent = !nest.carries() && !stmt.effects.contains(Effects::ORDERED);
        let reduction = |output: &Output| if let Output::Reduce(op) = output { Some(*op) } else { None };
        let reductions: Option<Vec<Binary>> =
            is_independent.then(|| nest.outputs.iter().filter_map(reduction).collect());
        let mut uses_index = false;
        stmt.blocks[0].each_use(&mut |var| uses_index |= stmt.blocks[0].params[..nest.rank].contains(&var));
        let repeats_one_step =
            nest.rank == 1 && !uses_index && nest.outputs.iter().all(|&output| output == Output::Carry);
        let is_plain = !stmt.effects.intersects(Effects::ORDERED | Effects::HEAP)
            && !nest.backward
            && self.0.range(length).within(Range::new(0, i64::MAX / 2));
        let may_settle =
            repeats_one_step && is_plain && nest.carries() && self.0.range(length).hi >= FEWEST_WATCHED_STEPS;
        if may_settle {
            self.0.fire(Rule::StopWhenSettled);
        }
        For {
            backward: nest.backward && nest.carries(),
            reductions,
            shareable: is_independent,
            may_settle,
            spans: nest.spans.clone(),
        }
    }

    fn step(&mut self, plan: &Plan<'_>, loops: &[Var], starts: &[Var]) -> Flow {
        // Offsets are linear, so a flattened index can stand in the last axis with zeros before it.
        let (zero, (last, outer)) = (self.0.int(0), loops.split_last().expect("a nest has an axis"));
        let index: Vars = outer
            .iter()
            .copied()
            .chain(std::iter::repeat_n(zero, plan.nest.rank - loops.len()))
            .chain([*last])
            .collect();
        let carried = plan
            .started()
            .zip(starts)
            .filter(|(place, _)| plan.nest.outputs[*place] == Output::Carry)
            .map(|(_, &start)| start);
        let items = self.inline(&plan.stmt.blocks[0], &index.iter().copied().chain(carried).collect::<Vars>())?;
        for ((output, &array), &item) in plan.nest.outputs.iter().zip(&plan.targets).zip(&items) {
            if let Output::Array(_) = output {
                let offset = self.0.offset(&plan.extents, &index);
                store(self.0, array, offset, item);
            }
        }
        Ok(plan.started().map(|place| items[place]).collect())
    }
}

impl Plan<'_> {
    /// The places of the outputs that are not arrays.
    fn started(&self) -> impl Iterator<Item = usize> {
        (0..self.targets.len()).filter(|&place| !matches!(self.nest.outputs[place], Output::Array(_)))
    }
}
