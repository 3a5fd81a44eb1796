//! Copying IR through the builder. A pass overrides the copy of the statements that it cares about.

use std::rc::Rc;

use smallvec::smallvec;

use super::{Builder, Control};
use crate::jit::ir::{Binary, Block, Effects, Exit, Failure, Function, Op, Output, Range, Stmt, Type, Var, Vars};
use crate::jit::rule::Rule;

/// The values that come next, or the exit taken instead.
pub type Flow = Result<Vars, Exit>;

/// A copy that changes nothing by itself.
pub struct Plain<'a>(pub &'a mut Builder);

impl Rewrite for Plain<'_> {
    fn builder(&mut self) -> &mut Builder {
        self.0
    }
}

pub trait Rewrite {
    fn builder(&mut self) -> &mut Builder;

    fn stmt(&mut self, stmt: &Rc<Stmt>) -> Flow {
        self.copy(stmt)
    }

    /// The statements of a block, in the order in which they are to be copied.
    fn schedule(&mut self, block: &Block) -> Vec<Rc<Stmt>> {
        block.stmts.clone()
    }

    /// Called before each function is copied.
    fn begin(&mut self, _function: usize) {}

    /// Copies every function of the unit.
    fn run(&mut self) {
        for index in 0..self.builder().functions.len() {
            self.begin(index);
            let old = self.builder().functions[index].clone();
            self.builder().open(Control::Function);
            let params = self.builder().params_like(&old.body.params);
            let body = self.finish(&old.body, params);
            self.builder().unit.functions[index] = Function { body, ..old };
        }
    }

    /// Copies a block's statements into the open scope, with these values for its parameters.
    fn inline(&mut self, block: &Block, args: &[Var]) -> Flow {
        self.builder().bind(&block.params, args);
        for stmt in self.schedule(block) {
            let results = self.stmt(&stmt)?;
            self.builder().bind(&stmt.results, &results);
        }
        let vars = self.builder().images(block.exit.vars());
        match block.exit {
            Exit::Yield(_) => Ok(vars),
            Exit::Continue { outer, .. } => Err(Exit::Continue { outer, state: vars }),
            ref other => Err(other.clone()),
        }
    }

    fn exit(&mut self, block: &Block, args: &[Var]) -> Exit {
        self.inline(block, args).map_or_else(|exit| exit, Exit::Yield)
    }

    /// Copies a block into the open scope and closes that.
    fn finish(&mut self, block: &Block, params: Vars) -> Block {
        let exit = self.exit(block, &params);
        self.builder().close(params, exit)
    }

    /// Runs one step of a nest in place, for an item of one of its arrays.
    fn inline_item(&mut self, nest: &Stmt, array: Var, index: &[Var]) -> Var {
        self.inline_step(nest, index)[nest.result_index(array)]
    }

    /// Runs one step of a nest of scalars in place. One that cannot finish becomes a check that fails.
    fn inline_step(&mut self, nest: &Stmt, params: &[Var]) -> Vars {
        self.builder().note_spans(&nest.nest().expect("a nest").spans);
        self.inline(&nest.blocks[0], params).unwrap_or_else(|exit| {
            let b = self.builder();
            let never = b.int(0);
            b.check(never, if let Exit::Fail(failure) = exit { failure } else { Failure::Error });
            let item = |b: &Builder, result| {
                if let Type::Array(array) = b.ty(result) { array.item() } else { b.ty(result).clone() }
            };
            nest.results.iter().map(|&result| b.any_value(&item(b, result))).collect()
        })
    }

    fn copy(&mut self, stmt: &Rc<Stmt>) -> Flow {
        let args = self.builder().images(&stmt.args);
        match &stmt.op {
            Op::If => self.copy_if(stmt, args[0]),
            Op::Nest(nest) => {
                let b = self.builder();
                let mut params = b.open_nest(&args[..nest.rank]);
                params.extend(b.carried_params(stmt, &args));
                let exit = self.exit(&stmt.blocks[0], &params);
                Ok(self.builder().close_nest((**nest).clone(), args, params, exit))
            }
            Op::Update(span) => {
                let params = self.builder().open_nest(&args[1..]);
                let exit = self.exit(&stmt.blocks[0], &params);
                Ok(smallvec![self.builder().close_update(*span, args, params, exit)])
            }
            Op::Loop(_) | Op::For(_) | Op::Parallel(_) => Ok(self.copy_loop(stmt, args)),
            _ => {
                let b = self.builder();
                let mut results = b.copy_simple(stmt, args);
                if stmt.own_effects.contains(Effects::ASSERTED) {
                    results[0] = b.assert_range(results[0], b.ty(stmt.results[0]).range());
                }
                Ok(results)
            }
        }
    }

    fn copy_loop(&mut self, stmt: &Stmt, args: Vars) -> Vars {
        let b = self.builder();
        let certain = match stmt.op {
            Op::For(_) => b.is_position(args[0], args[1]),
            Op::Parallel(_) => b.range(args[0]).lo > 0,
            _ => true,
        };
        b.open(Control::Repeat { certain });
        let params = b.params_like(&stmt.blocks[0].params);
        if let Op::Parallel(_) = stmt.op {
            b.set_below(params[0], params[1]);
        }
        let body = self.finish(&stmt.blocks[0], params);
        self.builder().add_like(stmt, args, vec![body])
    }

    fn copy_if(&mut self, stmt: &Stmt, condition: Var) -> Flow {
        if let Some(truth) = self.builder().constant(condition) {
            return self.inline(&stmt.blocks[usize::from(truth == 0)], &[]);
        }
        let mut ranges: Vec<Option<Range>> = vec![None; stmt.results.len()];
        let mut blocks = Vec::new();
        for (block, truth) in stmt.blocks.iter().zip([true, false]) {
            self.builder().open_branch(condition, truth);
            let exit = self.exit(block, &[]);
            let b = self.builder();
            if let Exit::Yield(vars) = &exit {
                for (range, &var) in ranges.iter_mut().zip(vars) {
                    *range = Some(range.unwrap_or(b.range(var)).hull(b.range(var)));
                }
            }
            blocks.push(b.close(Vars::new(), exit));
        }
        let b = self.builder();
        let narrowed = |(&result, range): (&Var, Option<Range>)| match (b.ty(result), range) {
            (Type::Int(old), Some(new)) => Type::Int(old.meet(new)),
            (ty, _) => ty.clone(),
        };
        let types: Vec<_> = stmt.results.iter().zip(ranges).map(narrowed).collect();
        let goes_on = blocks.iter().any(|side| matches!(side.exit, Exit::Yield(_)));
        let results = b.add(Op::If, smallvec![condition], blocks, &types, Effects::empty());
        if goes_on { Ok(results) } else { Err(Exit::Unreachable) }
    }
}

impl Builder {
    pub fn image(&self, var: Var) -> Var {
        self.known(var).image
    }

    pub fn images(&self, vars: &[Var]) -> Vars {
        vars.iter().map(|&var| self.image(var)).collect()
    }

    pub fn bind(&mut self, vars: &[Var], images: &[Var]) {
        vars.iter().zip(images).for_each(|(&var, &image)| self.known_mut(var).image = image);
    }

    pub fn params_like(&mut self, old: &[Var]) -> Vars {
        let mut params = Vars::new();
        for &var in old {
            let param = self.param(self.ty(var).clone());
            self.known_mut(param).below = self.known(var).below.map(|extent| self.image(extent));
            params.push(param);
        }
        params
    }

    /// Notes that a parameter only takes positions along an axis of this length.
    pub fn set_below(&mut self, param: Var, extent: Var) {
        self.known_mut(param).below = Some(extent);
    }

    /// Parameters for what a nest carries. One that grows by a bounded term each step has a bounded total.
    pub fn carried_params(&mut self, stmt: &Stmt, args: &[Var]) -> Vars {
        let (nest, body) = (stmt.nest().expect("a nest"), &stmt.blocks[0]);
        let started = nest.outputs.iter().enumerate().filter(|(_, output)| !matches!(output, Output::Array(_)));
        let carried = started.zip(&args[nest.rank..]).filter(|((_, output), _)| **output == Output::Carry);
        let mut params = Vars::new();
        for (((place, _), &start), &old) in carried.zip(&body.params[nest.rank..]) {
            let mut ty = self.ty(old).clone();
            if let Type::Int(range) = &mut ty
                && let Some(term) = body.exit.vars().get(place).and_then(|&next| self.increment(old, next))
            {
                *range = range.meet(self.range(start).totals(term, self.most_steps(&args[..nest.rank])).clamped());
                self.fire(Rule::BoundTotal);
            }
            params.push(self.param(ty));
        }
        params
    }

    /// The range of `next - param`, if `next` is `param` plus something.
    fn increment(&self, param: Var, next: Var) -> Option<Range> {
        match (&self.stmt(next)?.op, &self.stmt(next)?.args[..]) {
            (Op::Binary(Binary::Add) | Op::Checked(Binary::Add, _), &[x, y]) if x == param || y == param => {
                Some(self.ty(if x == param { y } else { x }).range())
            }
            _ => None,
        }
    }

    /// Adds a statement with the operation, result types and effects of another.
    pub fn add_like(&mut self, stmt: &Stmt, args: Vars, blocks: Vec<Block>) -> Vars {
        let types: Vec<_> = stmt.results.iter().map(|&result| self.ty(result).clone()).collect();
        let effects = match stmt.op {
            Op::Call(function) => self.functions[function].effects,
            _ => stmt.own_effects,
        };
        self.add(stmt.op.clone(), args, blocks, &types, effects)
    }

    fn copy_simple(&mut self, stmt: &Stmt, args: Vars) -> Vars {
        smallvec![match stmt.op {
            Op::Unary(op) => self.unary(op, args[0]),
            Op::Binary(op) => self.binary(op, args[0], args[1]),
            Op::Select => self.select(args[0], args[1], args[2]),
            Op::Checked(op, failure) => self.checked(op, args[0], args[1], failure),
            Op::Maths(function) => self.maths(function, &args, self.ty(stmt.results[0]).clone()),
            Op::Extent(axis) => self.extent(args[0], axis),
            Op::At => self.at(args[0], &args[1..]),
            Op::Item => self.item(args[0], args[1]),
            Op::Data => self.data(args[0]),
            Op::Load(access) => {
                // What once showed it to be in bounds may be gone, so that is asked anew.
                let is_from_start =
                    access.displacement == 0 && self.stmt(args[1]).is_some_and(|base| base.op == Op::Data);
                let inside = is_from_start && self.has_item(args[0], args[2]);
                self.read(stmt.op.clone(), args, inside)
            }
            Op::Join => self.join(&args),
            Op::Slice => self.slice(args[0], args[1], args[2]),
            Op::Reshape => self.reshape(args[0], &args[1..]),
            Op::Pack => {
                let ty = self.array(stmt.results[0]).clone();
                self.pack(ty.storage, &ty.constant_shape().expect("a pack has a constant shape"), &args)
            }
            Op::Check(failure) => {
                self.check(args[0], failure);
                return Vars::new();
            }
            _ => return self.add_like(stmt, args, Vec::new()),
        }]
    }
}
