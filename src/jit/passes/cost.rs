//! Rough costs, in units of one simple instruction.

use crate::jit::ir::{Binary, Block, Op, Range, Stmt, Unary, Unit, Var};

/// A guess at the steps of a loop whose bounds are not constant.
pub const UNKNOWN_STEPS: f64 = 64.0;
/// An array of more items than this leaves the caches, and each of its bytes costs this much to get from the system.
pub const CACHED_ITEMS: f64 = 1e6;
const FRESH_BYTE: f64 = 3.0;
const MOST_STORED_ITEMS: f64 = 67_108_864.0;
/// An item that costs this much is quicker computed in lanes or on threads and stored than computed in order,
/// if all of them together cost enough to pay for the array.
const DEAR_ITEM: f64 = 16.0;
const WORK_FOR_LANES: f64 = 8000.0;

pub fn expected(range: Range) -> f64 {
    if range.hi >= Range::EXTENT.hi { UNKNOWN_STEPS.max(range.lo as f64) } else { range.hi.max(0) as f64 }
}

pub fn count(unit: &Unit, extents: &[Var]) -> f64 {
    extents.iter().map(|&extent| expected(unit.ty(extent).range())).product()
}

/// How often one run of a statement runs its blocks.
pub fn steps(unit: &Unit, stmt: &Stmt) -> f64 {
    match &stmt.op {
        _ if let Some(extents) = stmt.extents() => count(unit, extents),
        Op::For(_) => {
            (expected(unit.ty(stmt.args[1]).range()) - unit.as_int(stmt.args[0]).unwrap_or(0) as f64).max(0.0)
        }
        Op::Loop(_) if stmt.may_not_end() => UNKNOWN_STEPS,
        _ => 1.0,
    }
}

pub fn of_op(unit: &Unit, stmt: &Stmt) -> f64 {
    match stmt.op {
        Op::Binary(Binary::Div | Binary::Mod) if unit.is_constant(stmt.args[1]) => 5.0,
        Op::Binary(Binary::Div | Binary::Mod | Binary::UnsignedDiv) => 24.0,
        Op::Binary(Binary::FloatDiv) => 16.0,
        Op::Unary(Unary::Sqrt) => 30.0,
        Op::Binary(Binary::MulHigh) | Op::Checked(..) | Op::If => 2.0,
        Op::Maths(_) | Op::Roll => 80.0,
        Op::Pack | Op::Join | Op::Slice | Op::Reshape | Op::Allocate => 100.0,
        Op::Call(_) | Op::Runtime(_) => 1000.0,
        _ => 1.0,
    }
}

pub fn of_stmt(unit: &Unit, stmt: &Stmt) -> f64 {
    let inner = stmt.blocks.iter().map(|block| of_block(unit, block)).fold(0.0, f64::max);
    of_op(unit, stmt) + steps(unit, stmt) * inner
}

pub fn of_block(unit: &Unit, block: &Block) -> f64 {
    block.stmts.iter().map(|stmt| of_stmt(unit, stmt)).sum()
}

/// Whether a nest should keep out of a loop that runs in order, which would deny it lanes and threads.
pub fn is_better_apart(unit: &Unit, nest: &Stmt) -> bool {
    let (items, each) = (steps(unit, nest), of_block(unit, &nest.blocks[0]));
    let bytes: usize = nest
        .results
        .iter()
        .filter(|&&result| unit.ty(result).is_heap())
        .map(|&array| unit.array(array).storage.width())
        .sum();
    let storing = if items > CACHED_ITEMS { FRESH_BYTE * bytes as f64 } else { 0.0 };
    items <= MOST_STORED_ITEMS && each >= DEAR_ITEM + storing && items * each >= WORK_FOR_LANES
}
