//! Calls. Each is inlined; one that calls itself in tail position becomes a loop, and one that calls itself
//! elsewhere becomes a function of the unit. Either is built again until its junctions stop changing.

use std::rc::Rc;

use super::eval::{Frame, Tail};
use super::junction::Junction;
use super::staged::Staged;
use super::{Out, Specialiser, Stop};
use crate::jit::build::Control;
use crate::jit::ir::{Block, Effects, Exit, Function, Head, Op, Vars};
use crate::jit::rule::Rule;

/// An inlined call.
pub struct Activation {
    /// For the closure with all its arguments, and the mutable variables.
    entry: Junction,
    call: Staged,
    cells: usize,
    is_loop: bool,
    /// The junction has changed, or the call has turned out to be a loop.
    stale: bool,
}

/// A function of the unit, whose number is one more than its place.
pub struct Instance {
    entry: Junction,
    /// `None` while no path is known to return.
    exit: Option<Junction>,
    in_progress: bool,
    stale: bool,
}

const DEEPEST_INLINING: usize = 48;
const MOST_INSTANCES: usize = 32;
/// The fewest steps of a recursion, and a guess at them.
const LOOP_STEPS: [f64; 2] = [1.0, 8.0];

impl Specialiser<'_> {
    /// How many more arguments a function takes before it runs.
    pub fn missing_args(&self, function: &Staged) -> Option<usize> {
        let parts = match function {
            Staged::Node(Head::Builtin { builtin, .. }, _) => builtin.arity(),
            Staged::Node(Head::Closure { code, captures }, _) => {
                captures + self.cx.program.functions[*code as usize].params.len()
            }
            Staged::Node(Head::Subscript { arity, .. }, _) => 1 + arity,
            Staged::Each(_) => 1,
            _ => return None,
        };
        parts.checked_sub(function.parts().len())
    }

    pub fn apply(&mut self, function: Staged, args: &[Staged], tail: Tail) -> Out<Staged> {
        self.spend()?;
        if let Staged::Node(Head::Choice, parts) = &function {
            let truth = parts[0].var().expect("a truth");
            return self.branch(truth, &mut |s, truth| s.apply(parts[if truth { 1 } else { 2 }].clone(), args, tail));
        }
        let Some(missing) = self.missing_args(&function) else {
            return self.unsupported("it calls a function that is only known at run time");
        };
        let (now, later) = args.split_at(missing.min(args.len()));
        let (span, own_tail) = (self.span, tail.filter(|_| later.is_empty()));
        let result = match &function {
            Staged::Each(waiting) if !now.is_empty() => self.each(&waiting[0], &[&waiting[1], &now[0]])?,
            Staged::Node(head, parts) => {
                let parts: Rc<[Staged]> = parts.iter().chain(now).cloned().collect();
                match head {
                    _ if now.len() < missing => Staged::Node(head.clone(), parts),
                    &Head::Closure { code, .. } => self.call(code, Staged::Node(head.clone(), parts), own_tail)?,
                    _ => self.builtin(head, &parts, own_tail)?,
                }
            }
            _ => function,
        };
        self.span = span;
        if later.is_empty() { Ok(result) } else { self.apply(result, later, tail) }
    }

    fn call(&mut self, code: u32, call: Staged, tail: Tail) -> Out<Staged> {
        let running = self.stack.iter().rposition(|activation| activation.call.same_structure(&call));
        match running {
            Some(place) if tail.is_some_and(|lowest| lowest <= place) => return self.go_round(place, call),
            _ if self.outlined.contains(&code) => return self.call_instance(code, call),
            Some(place) => return Err(Stop::Recursive(place)),
            None => {}
        }
        let (mark, place) = (self.mark(), self.stack.len());
        match self.activate(code, &call, tail) {
            Err(Stop::Recursive(recursive)) if recursive == place => {
                self.rewind(&mark);
                self.outlined.insert(code);
                self.call_instance(code, call)
            }
            result => result,
        }
    }

    /// A tail call of a function that is running.
    fn go_round(&mut self, place: usize, call: Staged) -> Out<Staged> {
        let state = self.with_cells(call, self.stack[place].cells);
        let mut entry = self.stack[place].entry.clone();
        if !entry.resembles(self, &state) {
            return self.unsupported("an argument changes its rank from call to call");
        }
        let changed = self.absorb(&mut entry, &state)?;
        let activation = &mut self.stack[place];
        activation.stale |= changed || !activation.is_loop;
        activation.entry = entry.clone();
        if activation.stale {
            return Err(Stop::Leave(Exit::Unreachable));
        }
        let outer = self.stack[place + 1..].iter().filter(|inner| inner.is_loop).count();
        Err(Stop::Leave(Exit::Continue { outer, state: self.pass(&entry, &state)? }))
    }

    fn activate(&mut self, code: u32, call: &Staged, tail: Tail) -> Out<Staged> {
        if self.stack.len() >= DEEPEST_INLINING {
            return self.unsupported("its calls nest too deeply");
        }
        let (mark, cells) = (self.mark(), self.cells.len());
        let start = self.with_cells(call.clone(), cells);
        let span = self.cx.program.functions[code as usize].span;
        let (mut entry, mut is_loop) = (self.junction(&start, Some(span)), false);
        let tail = tail.or(Some(self.stack.len()));
        loop {
            self.stack.push(Activation { entry: entry.clone(), call: call.clone(), cells, is_loop, stale: false });
            let result =
                if is_loop { self.run_loop(code, &entry, &start, tail) } else { self.run_body(code, call, tail) };
            let activation = self.stack.pop().expect("it was pushed");
            if !activation.stale || !matches!(result, Ok(_) | Err(Stop::Leave(_))) {
                return result;
            }
            self.rewind(&mark);
            (entry, is_loop) = (activation.entry, true);
        }
    }

    fn run_body(&mut self, code: u32, call: &Staged, tail: Tail) -> Out<Staged> {
        let function = &self.cx.program.functions[code as usize];
        let (captures, args) = call.parts().split_at(function.captures.len());
        let closure = Staged::Node(Head::Closure { code, captures: captures.len() }, captures.into());
        let mut frame = Frame { slots: vec![None; function.frame_size], closure: Some(closure) };
        for (param, arg) in function.params.iter().zip(args) {
            self.bind(&param.pattern, arg.clone(), &mut |slot, value| frame.slots[slot.0 as usize] = Some(value))?;
        }
        self.body(function, 0, &mut frame, tail)
    }

    fn run_loop(&mut self, code: u32, entry: &Junction, start: &Staged, tail: Tail) -> Out<Staged> {
        let starts = self.pass(entry, start)?;
        let mark = self.mark();
        self.b.open(Control::Repeat { certain: true });
        let (params, call) = self.enter(entry);
        let result = self.repeated(LOOP_STEPS, |s| s.run_body(code, &call, tail));
        let mut exit = None;
        let body = self.finish_block(params, result, &mark.cells, &mut exit)?;
        self.restore(&mark);
        self.b.fire(Rule::TailLoop);
        let (span, types) =
            (self.cx.program.functions[code as usize].span, exit.as_ref().map_or(Vec::new(), Junction::types));
        let results = self.b.add(Op::Loop(span), starts, vec![body], &types, Effects::UNBOUNDED);
        self.leave(exit.as_ref(), &results)
    }

    /// Closes the body of a loop or a function, whose result and cells cross the junction `exit`.
    fn finish_block(
        &mut self,
        params: Vars,
        result: Out<Staged>,
        outer: &[Staged],
        exit: &mut Option<Junction>,
    ) -> Out<Block> {
        let way_out = match result {
            Ok(value) => {
                let bundle = self.with_cells(value, outer.len());
                let junction = exit.get_or_insert_with(|| self.junction(&bundle, Some(self.span)));
                self.absorb(junction, &bundle)?;
                self.detach(junction, outer, outer.len())?;
                Exit::Yield(self.pass(junction, &bundle)?)
            }
            Err(Stop::Leave(exit)) => exit,
            Err(stop) => return Err(stop),
        };
        Ok(self.b.close(params, way_out))
    }

    fn call_instance(&mut self, code: u32, call: Staged) -> Out<Staged> {
        let cells = self.cells_reached(&call);
        let state = self.with_cells(call, cells);
        let place = match self.find_instance(&state)? {
            Some(place) => place,
            None => self.new_instance(code, &state, cells)?,
        };
        let (entry, exit) = (self.instances[place].entry.clone(), self.instances[place].exit.clone());
        let args = self.pass(&entry, &state)?;
        let types = exit.as_ref().map_or(Vec::new(), Junction::types);
        let results = self.b.add(Op::Call(place + 1), args, Vec::new(), &types, self.b.functions[place + 1].effects);
        self.leave(exit.as_ref(), &results)
    }

    /// How many of the mutable variables a function may use: the globals, and those that it is handed.
    fn cells_reached(&self, call: &Staged) -> usize {
        let mut count = self.mutables.len();
        loop {
            let handed = |leaf: Staged| if let Staged::Cell(place) = leaf { place + 1 } else { 0 };
            let reached = self.with_cells(call.clone(), count).leaves().into_iter().map(handed).fold(count, usize::max);
            if reached.min(self.cells.len()) == count {
                return count;
            }
            count = reached.min(self.cells.len());
        }
    }

    /// An instance that takes these arguments. One that is still being built is generalised to take them.
    fn find_instance(&mut self, state: &Staged) -> Out<Option<usize>> {
        for place in (0..self.instances.len()).rev() {
            let mut entry = self.instances[place].entry.clone();
            if entry.resembles(self, state) {
                let changed = self.absorb(&mut entry, state)?;
                let instance = &mut self.instances[place];
                if instance.in_progress {
                    (instance.entry, instance.stale) = (entry, instance.stale || changed);
                }
                if instance.in_progress || !changed {
                    return Ok(Some(place));
                }
            }
        }
        Ok(None)
    }

    fn new_instance(&mut self, code: u32, state: &Staged, cells: usize) -> Out<usize> {
        let (place, source) = (self.instances.len(), &self.cx.program.functions[code as usize]);
        if place >= MOST_INSTANCES {
            return self.unsupported("its recursion needs too many versions");
        }
        let mut entry = self.junction(state, Some(source.span));
        entry.is_recursive = true;
        self.detach(&mut entry, &[], cells)?;
        self.instances.push(Instance { entry, exit: None, in_progress: true, stale: false });
        self.b.unit.functions.push(Function {
            name: source.name.clone().unwrap_or_else(|| "a lambda".to_owned()),
            span: source.span,
            body: Block { params: Vars::new(), stmts: Vec::new(), exit: Exit::Unreachable },
            results: Vec::new(),
            effects: Effects::FAILS | Effects::BARRIER | Effects::HEAP,
        });
        let suspended = self.b.suspend();
        let outer =
            (std::mem::take(&mut self.stack), std::mem::take(&mut self.cells), std::mem::take(&mut self.forced));
        let was_in_instance = std::mem::replace(&mut self.in_instance, true);
        let mark = self.mark();
        let built = self.repeated(LOOP_STEPS, |s| s.build_instance(code, place));
        self.b.rewind(&mark.builder);
        (self.stack, self.cells, self.forced) = outer;
        self.in_instance = was_in_instance;
        self.b.resume(suspended);
        self.b.fire(Rule::DirectCall);
        if built.is_err() {
            self.forget_instances(place);
        }
        built.map(|()| place)
    }

    /// Keeps only the first `count`.
    pub fn forget_instances(&mut self, count: usize) {
        self.instances.truncate(count);
        self.b.unit.functions.truncate(count + 1);
    }

    fn build_instance(&mut self, code: u32, place: usize) -> Out<()> {
        let mark = self.mark();
        loop {
            self.b.open(Control::Function);
            let (params, call) = self.enter(&self.instances[place].entry.clone());
            // The caller cannot name what the cells held on entry, so each comes back unless it is constant.
            let cells = vec![Staged::unit(); self.cells.len()];
            let result = self.activate(code, &call, None);
            let mut exit = self.instances[place].exit.clone();
            let before = exit.as_ref().map(Junction::signature);
            let body = self.finish_block(params, result, &cells, &mut exit)?;
            let (after, results) =
                (exit.as_ref().map(Junction::signature), exit.as_ref().map_or(Vec::new(), Junction::types));
            let instance = &mut self.instances[place];
            instance.exit = exit;
            if !std::mem::take(&mut instance.stale) && after == before {
                instance.in_progress = false;
                let function = &mut self.b.unit.functions[place + 1];
                (function.body, function.results) = (body, results);
                return Ok(());
            }
            // Functions made meanwhile rest on what has just changed.
            self.forget_instances(place + 1);
            self.rewind(&mark);
        }
    }
}
