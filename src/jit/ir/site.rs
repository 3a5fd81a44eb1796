//! Calls from compiled code into the runtime.

use xtl_runtime::{Builtin, Span, Value};

use super::{Failure, Layout, Leaf};

pub struct Site {
    pub task: Task,
    pub args: Vec<Layout>,
    pub result: Layout,
    /// What it means if the result has another layout.
    pub mismatch: Failure,
    pub span: Span,
}

pub enum Task {
    /// Supplies the other arguments to the first.
    Apply(Builtin),
    /// A built-in that needs nothing but its arguments.
    Primitive { builtin: Builtin, float: bool },
    /// Gives its argument back, in the result's layout.
    Convert,
    /// An item of a vector by its position from 0, or else what is in that box.
    Pick { opens: bool },
    /// A vector of boxes with this layout, from a column for each of their numbers and characters.
    BoxColumns(Layout),
    /// A product of Float matrices, each of which may be given transposed.
    Multiply([bool; 2]),
}

impl Site {
    /// Whether it touches nothing but numbers, characters and arrays of them, so that any thread can call it.
    pub fn is_shareable(&self) -> bool {
        let is_plain = |layout: &Layout| match layout {
            Layout::Constant(value) => {
                !matches!(value, Value::Range(_)) && !matches!(Leaf::of(value, 0), Leaf::Held(_))
            }
            _ => matches!(layout, Layout::Leaf(leaf) if !matches!(leaf, Leaf::Held(_))),
        };
        !matches!(self.task, Task::Apply(_)) && self.args.iter().chain([&self.result]).all(is_plain)
    }
}
