//! One function: its frame, its values, its blocks, and who owns each array at each point.

use std::rc::Rc;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{
    self as clif, BlockArg, FuncRef, InstBuilder, MemFlagsData, Signature, StackSlotData, StackSlotKind, Value, types,
};
use cranelift_codegen::isa::CallConv;
use cranelift_frontend::FunctionBuilder;
use cranelift_jit::JITModule;
use cranelift_module::{FuncId, Module};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use xtl_runtime::abi::{self, status};

use super::batches::Prepared;
use super::lanes::Wide;
use super::vector::Pending;
use super::{Job, scalar_type, signature};
use crate::jit::ir::{Block, Def, Exit, Failure, Op, Stmt, Unit, Var};
use crate::jit::passes::vectorise::{Plan, Plans};

pub type Values = SmallVec<[Value; 4]>;

pub struct Emitter<'a> {
    pub f: FunctionBuilder<'a>,
    pub module: &'a mut JITModule,
    pub unit: &'a Unit,
    pub plans: &'a Plans,
    pub functions: &'a [FuncId],
    pub jobs: &'a mut Vec<(FuncId, Job)>,
    /// The address of the `abi::Environment`.
    pub environment: Value,
    pub values: FxHashMap<Var, Wide>,
    /// The plan of the loop whose lanes are being emitted.
    pub plan: Option<&'a Plan>,
    /// How many loops inside that one the code is in.
    pub inner_loops: usize,
    pub pending: Pending,
    pub prepared: FxHashMap<Var, Prepared>,
    /// The arrays to which the code holds a reference here.
    pub owned: Vec<Var>,
    pub loops: Vec<LoopHead>,
    /// The block that releases some arrays and gives up, with a status that is fixed or else its parameter.
    exits: FxHashMap<(Vec<Value>, Option<u64>), clif::Block>,
}

pub struct LoopHead {
    pub header: clif::Block,
    pub params: SmallVec<[Var; 4]>,
    /// The arrays that are held outside it.
    pub outer: Vec<Var>,
}

pub fn status_of(failure: Failure) -> u64 {
    match failure {
        Failure::Error => status::ERROR,
        Failure::Guess(number) => status::FIRST_GUESS + u64::from(number),
    }
}

pub fn block_args(values: &[Value]) -> SmallVec<[BlockArg; 4]> {
    values.iter().map(|&value| value.into()).collect()
}

impl<'a> Emitter<'a> {
    pub fn new(
        mut f: FunctionBuilder<'a>,
        module: &'a mut JITModule,
        unit: &'a Unit,
        plans: &'a Plans,
        functions: &'a [FuncId],
        jobs: &'a mut Vec<(FuncId, Job)>,
    ) -> Self {
        let entry = f.create_block();
        f.append_block_params_for_function_params(entry);
        f.switch_to_block(entry);
        let environment = f.block_params(entry)[0];
        let (values, prepared, exits) = Default::default();
        Emitter {
            f,
            module,
            unit,
            plans,
            functions,
            jobs,
            environment,
            values,
            plan: None,
            inner_loops: 0,
            pending: Pending::default(),
            prepared,
            owned: Vec::new(),
            loops: Vec::new(),
            exits,
        }
    }

    pub fn emit(mut self, job: &Job) {
        let params: Values = self.f.block_params(self.f.current_block().expect("the entry block"))[1..].into();
        let results = match job {
            &Job::Relay(function) => {
                self.call(function, &[&[self.environment], &params[..]].concat(), None);
                self.f.ins().return_(&[]);
                None
            }
            Job::Function(0) => self.entry(params[0]),
            Job::Function(index) => self.function(&self.unit.functions[*index].body, &params),
            Job::Kernel(stmt) => self.kernel(stmt, &params),
        };
        if let Some(results) = results {
            let ok = self.int(0);
            self.f.ins().return_(&[&[ok], &results[..]].concat());
        }
        for ((arrays, status), block) in std::mem::take(&mut self.exits) {
            self.f.switch_to_block(block);
            arrays.into_iter().for_each(|array| self.release(array));
            let mut results =
                vec![if let Some(status) = status { self.int(status as i64) } else { self.f.block_params(block)[0] }];
            for result in self.f.func.signature.returns.clone().iter().skip(1) {
                results.push(if result.value_type == types::F64 { self.f.ins().f64const(0.0) } else { self.int(0) });
            }
            self.f.ins().return_(&results);
        }
        self.f.seal_all_blocks();
        self.f.finalize(self.module.target_config());
    }

    fn entry(&mut self, buffer: Value) -> Option<Values> {
        let body = &self.unit.functions[0].body;
        let inputs = self.read_words(buffer, &body.params);
        self.define(&body.params, &inputs);
        let outputs = self.block(body, &body.params, None)?;
        self.write_words(buffer, &outputs);
        Some(Values::new())
    }

    fn function(&mut self, body: &Block, params: &[Value]) -> Option<Values> {
        self.define(&body.params, params);
        let (top, limit) = (self.f.ins().get_stack_pointer(types::I64), self.field(self.environment, abi::STACK_LIMIT));
        let has_room = self.f.ins().icmp(IntCC::UnsignedGreaterThan, top, limit);
        self.unless(has_room, status::STACK);
        self.poll();
        self.block(body, &body.params, None)
    }

    pub fn int(&mut self, n: i64) -> Value {
        self.f.ins().iconst(types::I64, n)
    }

    pub fn field(&mut self, address: Value, offset: usize) -> Value {
        self.f.ins().load(types::I64, MemFlagsData::trusted(), address, offset as i32)
    }

    /// The address of this many words of the frame.
    pub fn scratch(&mut self, words: usize) -> Value {
        let slot =
            self.f.create_sized_stack_slot(StackSlotData::new(StackSlotKind::ExplicitSlot, 8 * words.max(1) as u32, 3));
        self.f.ins().stack_addr(types::I64, slot, 0)
    }

    pub fn write_words(&mut self, buffer: Value, values: &[Value]) {
        for (place, &value) in (0..).zip(values) {
            self.f.ins().store(MemFlagsData::trusted(), value, buffer, 8 * place);
        }
    }

    /// A word for each variable, as its type.
    pub fn read_words(&mut self, buffer: Value, vars: &[Var]) -> Values {
        (0..)
            .zip(vars)
            .map(|(place, &var)| {
                self.f.ins().load(scalar_type(self.unit.ty(var)), MemFlagsData::trusted(), buffer, 8 * place)
            })
            .collect()
    }

    /// Calls a function of the runtime that gives at most one result.
    pub fn call(&mut self, function: *const (), args: &[Value], result: Option<types::Type>) -> Option<Value> {
        let params: Vec<_> = args.iter().map(|&arg| self.f.func.dfg.value_type(arg)).collect();
        let signature = self.f.import_signature(signature(self.module.isa().default_call_conv(), params, result));
        let address = self.int(function.addr() as i64);
        let call = self.f.ins().call_indirect(signature, address, args);
        self.f.inst_results(call).first().copied()
    }

    /// Calls a function of some words that gives nothing, and keeps every register. Around a plain call, the
    /// register allocator spills values for the whole of the loops that use them.
    pub fn call_aside(&mut self, function: *const (), args: &[Value]) {
        let signature = signature(CallConv::PreserveAll, args.iter().map(|_| types::I64), []);
        let relay = self.declare(&signature, Job::Relay(function));
        self.f.ins().call(relay, args);
    }

    /// A function that will be emitted later.
    pub fn declare(&mut self, signature: &Signature, job: Job) -> FuncRef {
        let id = self.module.declare_anonymous_function(signature).expect("it has no name to clash");
        self.jobs.push((id, job));
        self.module.declare_func_in_func(id, self.f.func)
    }

    pub fn call_for_word(&mut self, function: *const (), args: &[Value]) -> Value {
        self.call(function, args, Some(types::I64)).expect("it has a result")
    }

    /// The value of a variable that is the same in all lanes.
    pub fn value(&mut self, var: Var) -> Value {
        match self.unit.def(var) {
            Def::Int(n) => self.int(*n),
            Def::Float(x) => self.f.ins().f64const(*x),
            Def::Constant(value) => self.int(abi::word_of(value) as i64),
            Def::Param | Def::Stmt(_) => match self.values[&var] {
                Wide::Uniform(value) => value,
                _ => unreachable!("{var:?} differs from lane to lane"),
            },
        }
    }

    pub fn scalars(&mut self, vars: &[Var]) -> Values {
        vars.iter().map(|&var| self.value(var)).collect()
    }

    fn exit_block(&mut self, status: Option<u64>) -> clif::Block {
        let arrays = self.owned.clone().into_iter().map(|array| self.value(array)).collect();
        *self.exits.entry((arrays, status)).or_insert_with(|| {
            let block = self.f.create_block();
            self.f.set_cold_block(block);
            if status.is_none() {
                self.f.append_block_param(block, types::I64);
            }
            block
        })
    }

    /// Gives up with this status unless the condition is true.
    pub fn unless(&mut self, condition: Value, status: u64) {
        let (next, exit) = (self.f.create_block(), self.exit_block(Some(status)));
        self.f.ins().brif(condition, next, &[], exit, &[]);
        self.f.switch_to_block(next);
    }

    pub fn give_up_if(&mut self, condition: Value, status: u64) {
        let (next, exit) = (self.f.create_block(), self.exit_block(Some(status)));
        self.f.ins().brif(condition, exit, &[], next, &[]);
        self.f.switch_to_block(next);
    }

    /// Gives up if something that was called has.
    pub fn propagate(&mut self, status: Value) {
        let (next, exit) = (self.f.create_block(), self.exit_block(None));
        self.f.ins().brif(status, exit, &[status.into()], next, &[]);
        self.f.switch_to_block(next);
    }

    /// Gives up if the program has been interrupted, or another thread has given up.
    pub fn poll(&mut self) {
        let fixed = MemFlagsData::trusted().with_readonly().with_can_move();
        let flag = self.f.ins().load(types::I64, fixed, self.environment, abi::INTERRUPT as i32);
        let raised = self.f.ins().atomic_load(types::I32, MemFlagsData::trusted(), flag);
        self.give_up_if(raised, status::INTERRUPTED);
    }

    /// Emits a block that has to dispose of the arrays among `handed`. Gives its results, in the form of the
    /// `targets` if it has any, unless it leaves another way.
    pub fn block(&mut self, block: &Block, handed: &[Var], targets: Option<&[Var]>) -> Option<Values> {
        let mut last_use: FxHashMap<Var, usize> = FxHashMap::default();
        let mut mine: Vec<Var> = handed.iter().copied().filter(|var| self.owned.contains(var)).collect();
        if !mine.is_empty()
            || block.stmts.iter().flat_map(|stmt| &stmt.results).any(|&result| self.unit.is_counted(result))
        {
            for (place, stmt) in block.stmts.iter().enumerate() {
                stmt.each_use(&mut |var| last_use.extend(self.unit.is_counted(var).then_some((var, place + 1))));
            }
            last_use.extend(block.exit.vars().iter().map(|&var| (var, usize::MAX)));
        }
        for (place, stmt) in block.stmts.iter().enumerate() {
            self.release_all(mine.extract_if(.., |var| last_use.get(var).is_none_or(|&last| last <= place)));
            let dying: Vec<_> = mine.iter().copied().filter(|var| last_use[var] == place + 1).collect();
            self.stmt(stmt, &dying);
            mine.extend(stmt.results.iter().filter(|&&result| self.unit.is_counted(result)));
        }
        self.settle_checks();
        match &block.exit {
            Exit::Yield(vars) => Some(self.leave(vars, targets.unwrap_or(vars), mine)),
            Exit::Continue { outer, state } => {
                let head = &self.loops[self.loops.len() - 1 - outer];
                let (header, params) = (head.header, head.params.clone());
                let inside = self.owned.iter().copied().filter(|var| !head.outer.contains(var)).collect();
                let state = self.leave(state, &params, inside);
                self.f.ins().jump(header, &block_args(&state));
                None
            }
            Exit::Fail(_) | Exit::Unreachable => {
                let exit = self.exit_block(Some(if let Exit::Fail(failure) = block.exit {
                    status_of(failure)
                } else {
                    status::ERROR
                }));
                self.f.ins().jump(exit, &[]);
                None
            }
        }
    }

    fn leave(&mut self, vars: &[Var], targets: &[Var], dying: Vec<Var>) -> Values {
        self.hand_over(vars, &dying);
        self.release_all(dying);
        self.flatten(vars, targets)
    }

    /// Gives away a reference to each array among `vars`: the code's own if it is `dying`, or else a new one.
    pub fn hand_over(&mut self, vars: &[Var], dying: &[Var]) {
        for &var in vars.iter().filter(|&&var| self.unit.is_counted(var)) {
            if dying.contains(&var) && self.owned.contains(&var) {
                self.owned.retain(|&owned| owned != var);
            } else {
                let array = self.value(var);
                self.retain(array);
            }
        }
    }

    fn release_all(&mut self, vars: impl IntoIterator<Item = Var>) {
        for var in vars {
            if let Some(place) = self.owned.iter().position(|&owned| owned == var) {
                self.owned.remove(place);
                let array = self.value(var);
                self.release(array);
            }
        }
    }

    /// `dying` are the arrays that it uses for the last time.
    pub fn stmt(&mut self, stmt: &Rc<Stmt>, dying: &[Var]) {
        let lanes = self.plan;
        if lanes.is_some_and(|plan| !plan.varies(stmt)) {
            self.settle_checks_before(stmt);
            self.plan = None;
        } else if !stmt.blocks.is_empty() {
            self.settle_checks();
        }
        // An array that the blocks read must outlive them, whatever becomes of the argument.
        let mut movable = dying.to_vec();
        stmt.blocks
            .iter()
            .filter(|_| !dying.is_empty())
            .for_each(|block| block.each_use(&mut |var| movable.retain(|&other| other != var)));
        self.hand_over(stmt.consumed(), &movable);
        match &stmt.op {
            Op::If => self.branch(stmt, dying),
            Op::Loop(_) => self.repeat(stmt),
            Op::For(each) => {
                let inner = usize::from(lanes.is_some());
                self.inner_loops += inner;
                self.count(stmt, each);
                self.inner_loops -= inner;
            }
            Op::Parallel(_) => self.launch(stmt),
            _ if self.plan.is_some() => self.vector(stmt),
            op => {
                let args = self.scalars(&stmt.args);
                let results = if op.is_scalar() {
                    self.scalar(stmt, &args).into_iter().collect()
                } else {
                    self.heap(stmt, &args)
                };
                self.define(&stmt.results, &results);
            }
        }
        self.plan = lanes;
    }
}
