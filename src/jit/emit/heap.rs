//! Arrays as wholes, and calls: mostly the runtime's work, reached through its C ABI.

use cranelift_codegen::ir::{InstBuilder, MemFlagsData, Value, types};
use cranelift_module::Module;
use xtl_runtime::abi::{self, status};
use xtl_runtime::storage::layout;

use super::arithmetic::{item_flags, item_type};
use super::function::{Emitter, Values};
use crate::jit::ir::{Access, Op, Stmt};

impl Emitter<'_> {
    fn add_references(&mut self, array: Value, references: Value, change: i64) {
        let change = self.int(change);
        let references = self.f.ins().iadd(references, change);
        self.f.ins().store(MemFlagsData::trusted(), references, array, layout::REFS as i32);
    }

    pub fn retain(&mut self, array: Value) {
        let references = self.field(array, layout::REFS);
        self.add_references(array, references, 1);
    }

    pub fn release(&mut self, array: Value) {
        self.call(abi::release as _, &[array], None);
    }

    /// Calls for an array, which is null if it would be too large.
    fn call_for_array(&mut self, function: *const (), args: &[Value]) -> Value {
        let array = self.call_for_word(function, args);
        self.unless(array, status::ERROR);
        array
    }

    /// The arguments by which the runtime takes a shape.
    fn shape(&mut self, extents: &[Value]) -> [Value; 2] {
        let buffer = self.scratch(extents.len());
        self.write_words(buffer, extents);
        [buffer, self.int(extents.len() as i64)]
    }

    fn allocate(&mut self, stmt: &Stmt, extents: &[Value]) -> Value {
        let ([shape, rank], storage) = (self.shape(extents), self.int(self.unit.array(stmt.results[0]).storage as i64));
        self.call_for_array(abi::allocate as _, &[storage, shape, rank])
    }

    fn pack(&mut self, stmt: &Stmt, items: &[Value]) -> Value {
        let ty = self.unit.array(stmt.results[0]);
        let extents: Values = ty.extents.iter().map(|extent| self.int(extent.lo)).collect();
        let array = self.allocate(stmt, &extents);
        let (data, access) = (self.field(array, layout::DATA), Access { storage: ty.storage, displacement: 0 });
        for (place, &item) in (0..).zip(items) {
            let item = self.narrowed(item, item_type(ty.storage));
            self.f.ins().store(item_flags(), item, data, access.bytes(place));
        }
        array
    }

    /// The usual case, an array of its own with one reference, takes no call.
    fn unique(&mut self, array: Value) -> Value {
        let (references, owner, one) = (self.field(array, layout::REFS), self.field(array, layout::OWNER), self.int(1));
        let others = self.f.ins().bxor(references, one);
        let is_shared = self.f.ins().bor(others, owner);
        let (copy, after) = (self.f.create_block(), self.f.create_block());
        let result = self.f.append_block_param(after, types::I64);
        self.f.ins().brif(is_shared, copy, &[], after, &[array.into()]);
        self.f.set_cold_block(copy);
        self.f.switch_to_block(copy);
        let own = self.call_for_word(abi::unique as _, &[array]);
        self.f.ins().jump(after, &[own.into()]);
        self.f.switch_to_block(after);
        self.unless(result, status::ERROR);
        result
    }

    /// An operation for which `Op::is_scalar` does not hold, and that has no blocks.
    pub fn heap(&mut self, stmt: &Stmt, args: &[Value]) -> Values {
        let result = match stmt.op {
            Op::Extent(axis) => self.field(args[0], layout::SHAPE + 8 * axis),
            Op::Data => match self.unit.as_array(stmt.args[0]) {
                Some(constant) => self.int(abi::data_of(constant) as i64),
                None => self.field(args[0], layout::DATA),
            },
            Op::Allocate => self.allocate(stmt, args),
            Op::Pack => self.pack(stmt, args),
            Op::Unique => self.unique(args[0]),
            Op::Join => self.call_for_array(abi::join as _, args),
            Op::Slice => self.call_for_array(abi::slice as _, args),
            Op::Reshape => {
                let [shape, rank] = self.shape(&args[1..]);
                self.call_for_array(abi::reshape as _, &[args[0], shape, rank])
            }
            Op::Call(function) => {
                let callee = self.module.declare_func_in_func(self.functions[function], self.f.func);
                let call = self.f.ins().call(callee, &[&[self.environment], args].concat());
                let results = Values::from(self.f.inst_results(call));
                self.propagate(results[0]);
                return results[1..].into();
            }
            Op::Runtime(site) => {
                let (buffer, site) = (self.scratch(args.len().max(stmt.results.len())), self.int(site as i64));
                self.write_words(buffer, args);
                let status = self.call_for_word(abi::call_site as _, &[self.environment, site, buffer]);
                self.propagate(status);
                return self.read_words(buffer, &stmt.results);
            }
            ref other => unreachable!("lowering leaves no {other:?}"),
        };
        Values::from_elem(result, 1)
    }
}
