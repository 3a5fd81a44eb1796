//! Arrays as wholes, and calls: mostly the runtime's work, reached through its C ABI.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, MemFlagsData, Value, types};
use cranelift_module::Module;
use xtl_runtime::abi::{self, status};
use xtl_runtime::storage::layout;

use super::arithmetic::{item_flags, item_type};
use super::function::{Emitter, Values};
use crate::jit::ir::{Access, ArrayType, Op, Stmt, Var};

impl Emitter<'_> {
    fn add_to_field(&mut self, array: Value, field: usize, change: i64) {
        let before = self.field(array, field);
        let after = self.offset(before, change);
        self.f.ins().store(MemFlagsData::trusted(), after, array, field as i32);
    }

    pub fn retain(&mut self, array: Value) {
        self.add_to_field(array, layout::REFS, 1);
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
        let ty = self.unit.array(stmt.results[0]);
        if !self.unit.is_counted(stmt.results[0]) {
            return self.scratch((ty.most_bytes() as usize + layout::PADDING).div_ceil(8));
        }
        let ([shape, rank], storage) = (self.shape(extents), self.int(ty.storage as i64));
        self.call_for_array(abi::allocate as _, &[storage, shape, rank])
    }

    fn data(&mut self, var: Var, array: Value) -> Value {
        match self.unit.as_array(var) {
            Some(constant) => self.int(abi::data_of(constant) as i64),
            None if self.unit.is_counted(var) => self.field(array, layout::DATA),
            None => array,
        }
    }

    fn pack(&mut self, stmt: &Stmt, items: &[Value]) -> Value {
        let ty = self.unit.array(stmt.results[0]);
        let extents: Values = ty.extents.iter().map(|extent| self.int(extent.lo)).collect();
        let array = self.allocate(stmt, &extents);
        let (data, access) = (self.data(stmt.results[0], array), Access { storage: ty.storage, displacement: 0 });
        for (place, &item) in (0..).zip(items) {
            let item = self.narrowed(item, item_type(ty.storage));
            self.f.ins().store(item_flags(), item, data, access.bytes(place));
        }
        array
    }

    fn is_shared(&mut self, array: Value) -> Value {
        let (references, owner, one) = (self.field(array, layout::REFS), self.field(array, layout::OWNER), self.int(1));
        let others = self.f.ins().bxor(references, one);
        self.f.ins().bor(others, owner)
    }

    /// Edits an array in place unless there is an obstacle, and otherwise has the runtime give another.
    fn in_place(
        &mut self,
        obstacle: Value,
        edit: impl FnOnce(&mut Self),
        otherwise: *const (),
        args: &[Value],
    ) -> Value {
        let [quick, slow, after] = [(); 3].map(|()| self.f.create_block());
        let result = self.f.append_block_param(after, types::I64);
        self.f.ins().brif(obstacle, slow, &[], quick, &[]);
        self.f.switch_to_block(quick);
        edit(self);
        self.f.ins().jump(after, &[args[0].into()]);
        self.f.set_cold_block(slow);
        self.f.switch_to_block(slow);
        let other = self.call_for_array(otherwise, args);
        self.f.ins().jump(after, &[other.into()]);
        self.f.switch_to_block(after);
        result
    }

    fn grow(&mut self, array: Value, ty: &ArrayType, cells: usize, items: usize, in_front: bool) -> Value {
        let (data, width) = (self.field(array, layout::DATA), ty.storage.width());
        let (needed, available) = if in_front {
            (self.offset(array, (layout::SHAPE + 8 * ty.extents.len() + items * width) as i64), data)
        } else {
            let (len, bytes) = (self.field(array, layout::LEN), self.field(array, layout::BLOCK_BYTES));
            let end = self.address(Access { storage: ty.storage, displacement: 0 }, data, len);
            (self.offset(end, (items * width + layout::PADDING) as i64), self.f.ins().iadd(array, bytes))
        };
        let (is_full, is_shared) =
            (self.f.ins().icmp(IntCC::UnsignedGreaterThan, needed, available), self.is_shared(array));
        let is_full = self.f.ins().uextend(types::I64, is_full);
        let obstacle = self.f.ins().bor(is_full, is_shared);
        let edit = |this: &mut Self| {
            this.add_to_field(array, layout::LEN, items as i64);
            this.add_to_field(array, layout::SHAPE, cells as i64);
            if in_front {
                this.add_to_field(array, layout::DATA, -((items * width) as i64));
            }
        };
        let args = [array, self.int(cells as i64), self.int(items as i64), self.int(in_front.into())];
        self.in_place(obstacle, edit, abi::grow as _, &args)
    }

    /// An operation for which `Op::is_scalar` does not hold, and that has no blocks.
    pub fn heap(&mut self, stmt: &Stmt, args: &[Value]) -> Values {
        let result = match stmt.op {
            Op::Extent(axis) => self.field(args[0], layout::SHAPE + 8 * axis),
            Op::Data => self.data(stmt.args[0], args[0]),
            Op::Allocate => self.allocate(stmt, args),
            Op::Pack => self.pack(stmt, args),
            Op::Unique => {
                let is_shared = self.is_shared(args[0]);
                self.in_place(is_shared, |_| {}, abi::unique as _, args)
            }
            Op::Grow { cells, items, in_front } => {
                self.grow(args[0], self.unit.array(stmt.results[0]), cells, items, in_front)
            }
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
