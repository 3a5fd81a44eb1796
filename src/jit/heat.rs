//! Quick estimates, in nanoseconds of the evaluator's time, that decide when a closer look is taken.

use xtl_runtime::{Builtin, Callee, Value};

use crate::core::ir::{Expr, ExprKind, Function, Program, Slot, Statement, Variable};
use crate::eval::hook::Context;

const APPLICATION_NS: f64 = 15.0;
const ITEM_NS: f64 = 0.25;
const LAMBDA_CALL_NS: f64 = 100.0;
/// A count or a length from which on a statement is always looked at.
const LARGE: usize = 1000;
const FAINT: usize = 16;

/// What can be told of some code without running it.
#[derive(Default)]
pub struct Outline {
    applications: usize,
    /// The slots that an expression reads.
    pub slots: Vec<Slot>,
}

/// Visits an expression and all its parts, but not the bodies of its lambdas.
fn walk<'e>(expr: &'e Expr, mut visit: impl FnMut(&'e ExprKind)) {
    let mut waiting = vec![expr];
    while let Some(expr) = waiting.pop() {
        visit(&expr.kind);
        match &expr.kind {
            ExprKind::NewCell(part) | ExprKind::WriteCell(_, part) | ExprKind::WriteGlobal(_, part) => {
                waiting.push(part)
            }
            ExprKind::Subscript { function, .. } => waiting.push(function),
            ExprKind::Apply { function, left, right } => {
                waiting.extend([&**function, right].into_iter().chain(left.as_deref()))
            }
            ExprKind::Tuple(parts) => waiting.extend(parts),
            _ => {}
        }
    }
}

fn items(value: &Value) -> usize {
    if let Value::Tuple(parts) = value {
        parts.iter().map(Value::item_count).max().unwrap_or(1)
    } else {
        value.item_count()
    }
}

impl Outline {
    pub fn of_function(function: &Function) -> Outline {
        let exprs = function.body.iter().flat_map(|statement| match statement {
            Statement::Bind(_, value) => [Some(value), None],
            Statement::Guard { condition, result, .. } => [Some(condition), Some(result)],
        });
        let mut outline = Outline::default();
        for expr in exprs.flatten().chain(&function.result) {
            walk(expr, |kind| outline.applications += usize::from(matches!(kind, ExprKind::Apply { .. })));
        }
        outline
    }

    pub fn of_expression(program: &Program, expr: &Expr) -> Outline {
        let mut outline = Outline::default();
        let local = |variable: &Variable| if let Variable::Local(slot) = variable { Some(*slot) } else { None };
        walk(expr, |kind| match kind {
            ExprKind::Apply { .. } => outline.applications += 1,
            ExprKind::Move(slot) => outline.slots.push(*slot),
            ExprKind::Read(variable) | ExprKind::Force(variable) => outline.slots.extend(local(variable)),
            ExprKind::Closure(id) => {
                outline.slots.extend(program.functions[id.0 as usize].captures.iter().filter_map(local))
            }
            _ => {}
        });
        outline.slots.sort_by_key(|slot| slot.0);
        outline.slots.dedup();
        outline
    }

    /// The time for one run, if each application goes through the largest of the inputs.
    #[inline]
    pub fn cost<'v>(&self, inputs: impl Iterator<Item = &'v Value>) -> f64 {
        self.applications as f64 * (APPLICATION_NS + ITEM_NS * inputs.map(items).fold(0, usize::max) as f64)
    }
}

/// The time for a higher-order or subscripted built-in.
pub fn of_application(function: &Value, args: &[Value]) -> f64 {
    let Value::Function(function) = function else { return 0.0 };
    let (mut steps, mut each, mut largest) = (1.0, ITEM_NS, 1.0f64);
    let builtin = if let Callee::Builtin { builtin, .. } = function.callee { Some(builtin) } else { None };
    for arg in function.args.iter().chain(args) {
        match (arg, builtin) {
            (Value::Function(operand), _) if operand.as_builtin().is_none() => each = LAMBDA_CALL_NS,
            (&Value::Int(count), Some(Builtin::Power)) => steps = (count as f64).max(steps),
            (_, Some(Builtin::Table)) => steps *= items(arg) as f64,
            _ => largest = largest.max(items(arg) as f64),
        }
    }
    if builtin == Some(Builtin::Power) { steps * (each + 4.0 * ITEM_NS * largest) } else { steps * largest * each }
}

/// How likely a top-level statement is to be heavy, by what it mentions.
#[derive(Clone, Copy)]
pub enum Sign {
    /// It applies no function.
    Nothing,
    Plain,
    /// It has a number that a function or a power could make a large size of.
    Faint,
    Large,
}

pub fn sign(cx: &Context<'_>, expr: &Expr) -> Sign {
    let (mut applies, mut may_magnify, mut largest) = (false, false, 0);
    walk(expr, |kind| {
        let value = match kind {
            ExprKind::Constant(value) => Some(value),
            ExprKind::Global(global) => cx.globals.get(global.0 as usize).and_then(Option::as_ref),
            _ => None,
        };
        applies |= matches!(kind, ExprKind::Apply { .. });
        may_magnify |= matches!(value, Some(Value::Function(_)))
            || matches!(kind, ExprKind::Builtin { builtin: Builtin::Pow | Builtin::Table, .. });
        largest = largest
            .max(value.map_or(0, |value| if let Value::Int(n) = *value { n.max(0) as usize } else { items(value) }));
    });
    match largest {
        _ if !applies => Sign::Nothing,
        LARGE.. => Sign::Large,
        FAINT.. if may_magnify => Sign::Faint,
        _ => Sign::Plain,
    }
}
